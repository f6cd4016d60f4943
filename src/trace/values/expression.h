#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

/// The grammar of --by, --where and --show. It knows nothing of any target; see bind.h.
namespace readlat::trace {

constexpr size_t kMaxExpressionLength = 400;
constexpr size_t kMaxExpressionDepth = 8;

/// The keys that are read from a call as an expression is, and so can stand wherever one can.
constexpr std::string_view kValueKeys = "op peer port caller stack";

/// A stretch of an expression's text.
struct Stretch {
  size_t start = 0;
  size_t end = 0;
};

/// A type as C writes it: "const struct file *".
struct TypeName {
  /// Its words without the qualifiers, such as "struct file".
  std::string base;
  bool is_const = false;
  unsigned pointers = 0;
};

struct Step {
  enum class Kind { kDot, kArrow, kDereference, kCast, kMask };

  Kind kind;
  Stretch place;
  std::string field;
  TypeName type;
  uint64_t mask = 0;
};

struct Expression {
  enum class Root { kIndex, kName, kResult, kKey };
  enum class Function { kNone, kStr, kLog2, kHex, kSym };

  /// The option, and all that was given to it, without the spaces around.
  std::string option;
  std::string text;

  Root root = Root::kResult;
  Stretch root_place;
  unsigned index = 0;
  /// Of a parameter or a key.
  std::string name;
  /// In the order in which they apply.
  std::vector<Step> steps;
  Function function = Function::kNone;
  Stretch function_place;
  /// The second argument of str().
  std::optional<unsigned> max_length;

  /// A usage error that shows the text, with `place` marked.
  Error error(Stretch place, const std::string& cause, std::string remedy = {}) const;
};

struct Condition {
  enum class Operator { kEqual, kNotEqual, kAtMost, kAtLeast, kLess, kGreater, kMatches };

  Expression value;
  Operator comparison = Operator::kEqual;
  Stretch operator_place;
  /// Without its quotes.
  std::string operand;
  bool quoted = false;
  Stretch operand_place;
};

/// These throw usage errors.
Expression parse_expression(const std::string& option, std::string_view text);
Condition parse_condition(std::string_view text);

/// Nothing if `text` is not a type's name.
std::optional<TypeName> parse_type_name(std::string_view text);

/// Digits as in C: decimal, 0x for hex, or 0 for octal.
std::optional<uint64_t> parse_literal(std::string_view text);

}  // namespace readlat::trace
