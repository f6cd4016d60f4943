#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "symbols/debug_info.h"
#include "symbols/go_module.h"

namespace readlat::symbols {

struct GoFunction {
  /// As Go's own stack traces have it. It lives as long as the table.
  std::string_view name;
  uint64_t address = 0;
  /// Where the next function starts, so it includes padding.
  uint64_t end = 0;
  /// The bytes that a caller sets aside for its arguments and results.
  uint32_t arguments_size = 0;
  bool is_assembly = false;
  /// The compiler made it, to pass calls on to another function.
  bool is_wrapper = false;
  /// Stacks start with it.
  bool is_outermost = false;
  /// It moves to another stack, so the size of its frame says nothing about its caller.
  bool switches_stacks = false;
  /// Where its record is in the table.
  size_t record = 0;
};

/// What Go keeps of a function's parameters, to print them in a stack trace. It leaves out the
/// first if the function's name has brackets, taking that for a generic's dictionary.
struct GoParameters {
  /// A number or a pointer, and its place in the memory that the caller sets aside.
  struct Scalar {
    uint64_t offset = 0;
    uint64_t size = 0;

    bool operator==(const Scalar&) const = default;
  };
  /// For each parameter, its scalars.
  std::vector<std::vector<Scalar>> scalars;
  /// False if the list stops early, perhaps within a parameter.
  bool complete = true;
};

/// The table that Go's runtime keeps of its functions, the pclntab. Stripping leaves it in place.
class GoTable {
 public:
  /// A value that holds for the instructions from `start` up to `end`.
  struct Stretch {
    uint64_t start = 0;
    uint64_t end = 0;
    int32_t value = 0;
  };
  using Stretches = std::vector<Stretch>;

  /// `image` must outlive this. Throws an Error, whose cause is a clause, if it cannot be read.
  explicit GoTable(const ElfImage& image);
  GoTable(const GoTable&) = delete;
  GoTable& operator=(const GoTable&) = delete;

  bool is_before_1_20() const { return magic_ == GoMagic::kSince1_18; }

  /// By address. C functions that Go's own linker has linked are left out.
  const std::vector<GoFunction>& functions() const { return functions_; }

  /// The function that holds `address`, or null.
  const GoFunction* at(uint64_t address) const;

  /// How far the stack pointer is below where the call left it, up to the last instruction.
  Stretches frame_sizes(const GoFunction& function) const;

  /// The runs of instructions that start again from their first if a goroutine is preempted in
  /// them.
  Stretches restartable_runs(const GoFunction& function) const;

  std::optional<SourceLine> source_line(uint64_t address) const;

  /// For the name of each function that was inlined, the functions that have its code. It is empty
  /// if that cannot be read.
  using Inlined = std::map<std::string_view, std::set<const GoFunction*>>;
  Inlined inlined() const;

  /// Nothing if they cannot be read.
  std::optional<GoParameters> parameters(const GoFunction& function) const;

  static std::optional<int32_t> value_at(const Stretches& stretches, uint64_t address);

 private:
  using Bytes = std::span<const uint8_t>;

  void read_header();
  void read_functions(const GoModule& module);
  /// Word `index` of a function's record; 0 past the end of the table.
  uint32_t word(const GoFunction& function, size_t index) const;
  /// The index of the word with the record's flags, which its lists of offsets follow.
  size_t flags_index() const;
  Stretches decode(const GoFunction& function, uint32_t offset) const;
  Stretches numbered_table(const GoFunction& function, uint32_t number) const;
  /// Where one of a function's blocks of data is, counted from `data_base_`.
  std::optional<uint32_t> data_offset(const GoFunction& function, uint32_t number) const;
  /// The offsets of the names of the functions that were inlined into this one.
  std::vector<uint32_t> inlined_in(const GoFunction& function) const;
  void find_data_base(const GoModule& module);

  const ElfImage& image_;
  std::vector<uint8_t> bytes_;
  std::optional<uint64_t> data_base_;
  GoMagic magic_{};
  unsigned instruction_unit_ = 1;
  uint64_t count_ = 0;
  Bytes names_, units_, files_, values_, records_;
  std::vector<GoFunction> functions_;
};

}  // namespace readlat::symbols
