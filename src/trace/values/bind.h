#pragma once

#include "abi/values.h"
#include "trace/values/signature.h"

/// From an expression and a site's signature to the recipe that the programs follow.
namespace readlat::trace {

/// How a value's word is shown.
struct ValueFormat {
  enum class Kind { kNumber, kHex, kLog2, kString, kPeer, kKernelSymbol, kSymbol, kCaller, kStack };

  Kind kind = Kind::kNumber;
  bool is_signed = false;
  /// For a number: its names, with the values that its word has.
  Enumerators names;
  /// If this is not empty, a number without a name is text, which this formats.
  std::string unnamed;

  bool operator==(const ValueFormat&) const = default;
};

struct BoundValue {
  value_recipe recipe{};
  ValueFormat format;
  /// The width of a number.
  unsigned bits = 64;
  /// It is a whole register of no known type, in part of which a narrower number may be.
  bool is_untyped = false;
  /// As Argument::doubt.
  std::string doubt;
  /// For FORM_MATCH.
  std::optional<short_glob> glob;
};

/// Throws a usage error that points at the part that this site lacks, or cannot read.
BoundValue bind_expression(const Expression& expression, const Signature& signature);

/// Makes `value` the test of the condition that it was bound for. Throws usage errors.
void bind_comparison(const Condition& condition, BoundValue& value);

/// The type of an expression without its function, whether or not that can be shown.
TypeRef type_of(const Expression& expression, const Signature& signature);

}  // namespace readlat::trace
