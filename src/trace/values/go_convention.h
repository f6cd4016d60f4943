#pragma once

#include <optional>
#include <vector>

#include "symbols/go_table.h"
#include "trace/values/type.h"

/// Where Go's register convention, ABIInternal, puts arguments and results.
namespace readlat::trace {

struct GoPlace {
  /// Its first scalars, by their offsets in the memory that the caller sets aside. There is room in
  /// that for an argument in registers too.
  std::vector<symbols::GoParameters::Scalar> scalars;
  uint64_t offset = 0;
  bool on_stack = false;
  /// The DWARF numbers of its integer registers.
  std::vector<unsigned> registers;
  bool starts_with_float = false;
};

struct GoLayout {
  std::vector<GoPlace> arguments;
  std::vector<GoPlace> results;
  /// Of the memory that the caller sets aside.
  uint64_t size = 0;
};

/// The DWARF numbers of the registers for integers and pointers, in their order. `machine` is one
/// of the EM_ constants.
std::vector<unsigned> go_integer_registers(int machine);

/// Nothing if a type is not known well enough.
std::optional<GoLayout> lay_out_go_call(int machine, const std::vector<TypeRef>& arguments,
                                        const std::vector<TypeRef>& results);

/// The type of a value in registers: each of its integers and pointers has a word of its own.
TypeRef spread_over_words(const TypeRef& type);

}  // namespace readlat::trace
