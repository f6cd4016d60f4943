// Turns a condition's comparison into the range, or the glob, that the programs test.
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "abi/hash.h"
#include "abi/texts.h"
#include "base/pattern.h"
#include "base/strings.h"
#include "trace/names/words.h"
#include "trace/values/bind.h"

namespace readlat::trace {
namespace {

using Operator = Condition::Operator;
__extension__ using Wide = __int128;

bool tests_equality(const Condition& condition) {
  return condition.comparison == Operator::kEqual || condition.comparison == Operator::kNotEqual;
}

Error bad_operand(const Condition& condition, const std::string& cause, std::string remedy = {}) {
  return condition.value.error(condition.operand_place, cause, std::move(remedy));
}

/// As id_of_text() in the programs.
uint64_t string_id(const std::string& text) {
  uint64_t hash = TEXT_STRING;
  for (size_t at = 0; at < text.size(); at += sizeof hash) {
    uint64_t word = 0;
    std::memcpy(&word, &text[at], std::min(sizeof word, text.size() - at));
    hash = mix(hash, word);
  }
  return hash | TEXT_ID;
}

short_glob compile_short_glob(const Condition& condition) {
  constexpr unsigned kMaxStates = 63;
  short_glob glob{};
  glob.steps[0].kept = ~0ULL;
  unsigned state = 0;
  for (std::string_view rest = condition.operand; !rest.empty();) {
    const std::string token(rest.substr(0, glob_token_length(rest)));
    rest.remove_prefix(token.size());
    if (token != "*" && ++state > kMaxStates) {
      throw bad_operand(
          condition,
          fmt::format("a glob can match at most {} bytes, apart from its stars", kMaxStates),
          "Put a * in place of a long part.");
    }
    for (int byte = 1; byte < 256; ++byte) {
      if (token == "*") {
        glob.steps[byte].kept |= 1ULL << state;
      } else if (glob_matches(token, std::string(1, static_cast<char>(byte)))) {
        glob.steps[byte].reached |= 1ULL << state;
      }
    }
  }
  glob.last = 1ULL << state;
  return glob;
}

void compare_string(const Condition& condition, BoundValue& value) {
  value_recipe& recipe = value.recipe;
  if (condition.comparison == Operator::kMatches) {
    recipe.form = FORM_MATCH;
    recipe.low = 1;
    value.glob = compile_short_glob(condition);
    return;
  }
  if (!tests_equality(condition)) {
    throw condition.value.error(condition.operator_place, "strings have no order here",
                                "Compare them with == or !=, or with ~ and a glob.");
  }
  const size_t longest = std::min<size_t>(recipe.string.max_length, MAX_STRING);
  if (condition.operand.size() > longest)
    throw bad_operand(condition, fmt::format("at most {} bytes of the string are read", longest));
  recipe.form = FORM_STRING_ID;
  recipe.low = string_id(condition.operand);
}

std::optional<Wide> named_number(std::string_view name, const ValueFormat& format) {
  if (const auto number = parse_literal(name)) return *number;
  // C++ writes the enum's own name before that of its value.
  const auto own = name.substr(name.rfind(':') + 1);
  if (const auto found = std::ranges::find(format.names, own, &Enumerator::name);
      found != format.names.end())
    return format.is_signed ? Wide{found->value} : Wide{static_cast<uint64_t>(found->value)};
  if (is_one_of(name, "NULL nullptr false")) return 0;
  if (name == "true") return 1;
  if (name == "AT_FDCWD") return AT_FDCWD;
  constexpr int kLastErrno = 530;
  for (int code = 1; name.starts_with('E') && code <= kLastErrno; ++code) {
    if (errno_name(code) == name) return code;
  }
  return std::nullopt;
}

Wide read_operand(const Condition& condition, const BoundValue& value) {
  const std::string_view text = condition.operand;
  if (condition.quoted && text.size() == 1 && value.bits == 8) return text[0];
  const bool negative = text.starts_with('-');
  if (const auto number = named_number(trim(text.substr(negative ? 1 : 0)), value.format)) {
    if (text.starts_with('E') && value.format.names.empty() &&
        condition.value.root == Expression::Root::kResult &&
        value.recipe.flags & (RECIPE_IN_KERNEL | RECIPE_FITS_COMPAT))
      throw bad_operand(condition, "the kernel returns an error as a negative number",
                        fmt::format("Write -{}.", text));
    return negative ? -*number : *number;
  }
  std::vector<std::string_view> names;
  for (const auto& each : value.format.names) names.emplace_back(each.name);
  auto remedy = suggest(text, names);
  if (remedy.empty() && !names.empty())
    remedy = fmt::format("Its names are like {}.", names.front());
  if (remedy.empty()) remedy = "Write one like -5, 0x40 or -ENOENT. For a string, use str(X).";
  throw bad_operand(condition, "the value is a number, and this is not", remedy);
}

void compare_number(const Condition& condition, BoundValue& value) {
  if (condition.comparison == Operator::kMatches) {
    throw condition.value.error(condition.operator_place, "~ is for strings, and this is a number",
                                "For the string at an address, use str(X).");
  }
  const Wide count = Wide{1} << value.bits;
  const Wide least = value.format.is_signed ? -count / 2 : 0;
  const Wide most = least + count - 1;
  Wide operand = read_operand(condition, value);
  // The same bits may be written with a sign or without, as in C.
  if (tests_equality(condition) && operand < least && operand >= -count / 2) operand += count;
  if (tests_equality(condition) && operand > most && operand < count) operand -= count;
  Wide low = operand, high = operand;
  if (condition.comparison == Operator::kLess) --high;
  if (condition.comparison == Operator::kGreater) ++low;
  if (condition.comparison == Operator::kLess || condition.comparison == Operator::kAtMost)
    low = least;
  if (condition.comparison == Operator::kGreater || condition.comparison == Operator::kAtLeast)
    high = most;
  low = std::max(low, least);
  high = std::min(high, most);
  if (low > high) {
    throw bad_operand(condition,
                      fmt::format("the value is {} number of {} bits, which is never that",
                                  value.format.is_signed ? "a signed" : "an unsigned", value.bits),
                      "A cast such as (int32) or (int64) gives it another type.");
  }
  value.recipe.low = static_cast<uint64_t>(low);
  value.recipe.span = static_cast<uint64_t>(high - low);
}

}  // namespace

void bind_comparison(const Condition& condition, BoundValue& value) {
  using enum ValueFormat::Kind;
  const Expression& expression = condition.value;
  const bool is_counted =
      (value.recipe.flags & (RECIPE_LENGTH_IN_WORD | RECIPE_LENGTH_IN_MEMORY)) != 0;
  if (value.format.kind == kString && !is_counted &&
      expression.function == Expression::Function::kNone && !condition.quoted &&
      is_one_of(condition.operand, "0 NULL nullptr")) {
    value.recipe.form = FORM_NUMBER;
    value.recipe.flags &= ~RECIPE_CONSTANT;
    value.format.kind = kHex;
  }
  if (value.format.kind == kString) {
    compare_string(condition, value);
  } else if (value.format.kind == kNumber || value.format.kind == kHex) {
    compare_number(condition, value);
  } else if (expression.root == Expression::Root::kKey) {
    throw expression.error(
        expression.root_place,
        "this gets its name only in the report, and the kernel cannot compare it",
        fmt::format("Use --by {}{}.", expression.name,
                    expression.name == "peer" ? ", or compare port" : ""));
  } else {
    throw expression.error(expression.function_place, "this only changes how a value is shown",
                           "Compare the value itself.");
  }
  if (condition.comparison == Operator::kNotEqual) value.recipe.flags |= RECIPE_NEGATED;
}

}  // namespace readlat::trace
