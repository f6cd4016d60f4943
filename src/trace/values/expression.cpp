#include "trace/values/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "abi/values.h"
#include "base/escape.h"
#include "base/strings.h"

namespace readlat::trace {
namespace {

/// In the order of Expression::Function, after kNone, and of Condition::Operator.
constexpr std::array<std::string_view, 4> kFunctions{"str", "log2", "hex", "sym"};
constexpr std::array<std::string_view, 7> kOperators{"==", "!=", "<=", ">=", "<", ">", "~"};

constexpr const char* kRoots = "Start with argN, args.NAME or ret.";

bool is_word_character(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_';
}

std::optional<uint64_t> argument_index(std::string_view word) {
  return word.starts_with("arg") ? to_unsigned(word.substr(3)) : std::nullopt;
}

bool starts_value(std::string_view word) {
  return argument_index(word) || is_one_of(word, "args ret retval") ||
         is_one_of(word, kValueKeys) || std::ranges::count(kFunctions, word) > 0;
}

class ExpressionParser {
 public:
  ExpressionParser(const std::string& option, std::string_view text)
      : result_{.option = option, .text = std::string(trim(text))} {
    if (result_.text.size() <= kMaxExpressionLength) return;
    throw usage_error(fmt::format("{}: an expression has {} bytes, and the limit is {}", option,
                                  result_.text.size(), kMaxExpressionLength));
  }

  Expression whole_expression() && {
    read_value();
    if (!rest().empty()) {
      const bool compares = rest().find_first_of("=!<>~") == 0;
      throw unexpected(compares ? "A comparison goes into --where." : kContinuations);
    }
    return std::move(result_);
  }

  Condition whole_condition() && {
    read_value();
    Condition condition;
    read_operator(condition);
    read_operand(condition);
    condition.value = std::move(result_);
    return condition;
  }

 private:
  static constexpr const char* kContinuations =
      "A value can go on with ->FIELD, .FIELD or & MASK. There is no other arithmetic.";

  /// What is left, from the next token on.
  std::string_view rest() {
    const std::string_view text = result_.text;
    at_ = std::min(text.find_first_not_of(" \t\r\n", at_), text.size());
    return text.substr(at_);
  }

  std::string_view next_word() {
    const auto text = rest();
    return text.substr(0, std::ranges::find_if_not(text, is_word_character) - text.begin());
  }

  Stretch take(size_t length) {
    rest();
    at_ += length;
    return {at_ - length, at_};
  }

  bool accept(std::string_view token) {
    if (!rest().starts_with(token)) return false;
    take(token.size());
    return true;
  }

  /// An error that points at the next token.
  Error complain(const std::string& cause, std::string remedy = {}) {
    const size_t length = std::max<size_t>(next_word().size(), 1);
    return result_.error({at_, at_ + length}, cause, std::move(remedy));
  }

  Error unexpected(std::string remedy) {
    return complain(rest().empty() ? "the expression ends too soon" : "this is not expected here",
                    std::move(remedy));
  }

  void expect_close() {
    if (!accept(")")) throw complain("a ) is missing", rest().empty() ? "" : kContinuations);
  }

  uint64_t read_number(const char* what) {
    const auto word = next_word();
    const auto number = parse_literal(word);
    if (!number) {
      throw complain(fmt::format("{} has to be a number of up to 64 bits", what),
                     "Write it like 64 or 0x40.");
    }
    take(word.size());
    return *number;
  }

  std::string read_name(const char* what, Stretch& place) {
    std::string name(next_word());
    if (name.empty()) throw complain(fmt::format("the name of {} is missing", what));
    place = take(name.size());
    return name;
  }

  void read_value() {
    const auto* function = std::ranges::find(kFunctions, next_word());
    if (function == kFunctions.end()) return read_masked();
    result_.function = static_cast<Expression::Function>(function - kFunctions.begin() + 1);
    result_.function_place = take(function->size());
    if (!accept("(")) throw unexpected(fmt::format("Write it like {}(arg0).", *function));
    read_masked();
    if (result_.function == Expression::Function::kStr && accept(",")) {
      const size_t start = take(0).start;
      const uint64_t length = read_number("a string's length");
      if (length < 1 || length > MAX_STRING)
        throw result_.error({start, at_}, fmt::format("the length is from 1 to {}", +MAX_STRING));
      result_.max_length = static_cast<unsigned>(length);
    }
    expect_close();
  }

  void read_masked() {
    read_unary();
    while (!rest().starts_with("&&") && accept("&")) {
      const size_t start = at_ - 1;
      const bool inverted = accept("~");
      const uint64_t mask = read_number("a mask");
      result_.steps.push_back(
          {.kind = Step::Kind::kMask, .place = {start, at_}, .mask = inverted ? ~mask : mask});
    }
  }

  /// Takes a cast if one comes next: a type in parentheses, before a value.
  std::optional<Step> read_cast() {
    const auto text = rest();
    const size_t close = text.find(')');
    if (!text.starts_with('(') || close == std::string_view::npos) return std::nullopt;
    const auto type = parse_type_name(text.substr(1, close - 1));
    const auto after = trim(text.substr(close + 1));
    if (!type || starts_value(type->base) || after.empty() ||
        !(is_word_character(after[0]) || after[0] == '(' || after[0] == '*'))
      return std::nullopt;
    return Step{.kind = Step::Kind::kCast, .place = take(close + 1), .type = *type};
  }

  void read_unary() {
    if (++depth_ > kMaxExpressionDepth + 1)
      throw complain(
          fmt::format("this is nested deeper than the limit of {}", kMaxExpressionDepth));
    auto prefix = read_cast();
    if (!prefix && rest().starts_with('*')) prefix = Step{Step::Kind::kDereference, take(1)};
    if (prefix) {
      read_unary();
      result_.steps.push_back(*std::move(prefix));
    } else {
      read_postfix();
    }
    --depth_;
  }

  void read_postfix() {
    if (accept("(")) {
      read_masked();
      expect_close();
    } else {
      read_root();
    }
    for (bool arrow = false; (arrow = accept("->")) || accept(".");) {
      Step step{.kind = arrow ? Step::Kind::kArrow : Step::Kind::kDot};
      step.field = read_name("a field", step.place);
      result_.steps.push_back(std::move(step));
    }
  }

  void read_root() {
    const std::string word(next_word());
    if (word.empty()) throw unexpected(kRoots);
    if (std::ranges::count(kFunctions, word) > 0)
      throw complain(word + "() has to be around the whole expression");
    if (!starts_value(word)) {
      auto near = suggest(to_lower(word), {"arg0", "args", "ret", "retval", "str", "log2", "hex"});
      if (near.empty()) near = fmt::format("An argument of that name is args.{}.", word);
      throw complain(fmt::format("'{}' is not known", word), near + ' ' + kRoots);
    }
    result_.root_place = take(word.size());
    if (const auto index = argument_index(word)) {
      result_.root = Expression::Root::kIndex;
      result_.index = static_cast<unsigned>(std::min<uint64_t>(*index, UINT16_MAX));
    } else if (word == "args") {
      if (!accept(".") && !accept("->")) throw unexpected("Write it like args.NAME.");
      result_.root = Expression::Root::kName;
      result_.name = read_name("an argument", result_.root_place);
    } else if (is_one_of(word, kValueKeys)) {
      result_.root = Expression::Root::kKey;
      result_.name = word;
    }
  }

  void read_operator(Condition& condition) {
    const auto text = rest();
    const auto* found =
        std::ranges::find_if(kOperators, [&](auto token) { return text.starts_with(token); });
    if (found != kOperators.end() && !text.starts_with("<<") && !text.starts_with(">>")) {
      condition.comparison = static_cast<Condition::Operator>(found - kOperators.begin());
      condition.operator_place = take(found->size());
      return;
    }
    if (text.empty()) {
      throw complain("a comparison is missing",
                     "Write it like 'ret < 0', in quotes, or the shell takes < and > for itself.");
    }
    throw unexpected("Compare with ==, !=, <, <=, > or >=, or with ~ and a glob.");
  }

  void read_operand(Condition& condition) {
    auto text = rest();
    if (text.empty()) throw complain("there is nothing to compare with");
    if (text.starts_with("\u201c") || text.starts_with("\u2018"))
      throw complain("this is a curly quote", "Use \" or '.");
    condition.operand_place = {at_, at_ + text.size()};
    condition.quoted = text[0] == '"' || text[0] == '\'';
    const size_t close = condition.quoted ? text.find(text[0], 1) : 0;
    if (close == std::string_view::npos) throw complain("this quote is not closed");
    const size_t end = condition.quoted ? close + 1 : std::min(text.find("&&"), text.find("||"));
    if (end < text.size()) {
      take(end);
      throw unexpected("Give --where once for each condition. All of them have to hold.");
    }
    condition.operand = condition.quoted ? text.substr(1, close - 1) : text;
  }

  Expression result_;
  size_t at_ = 0;
  size_t depth_ = 0;
};

}  // namespace

Error Expression::error(Stretch place, const std::string& cause, std::string remedy) const {
  const auto width_to = [this](size_t end) {
    // A place that ends within a UTF-8 character takes in the rest of it.
    while (end < text.size() && is_continuation(text[end])) ++end;
    return count_characters(escape_controls(std::string_view(text).substr(0, end)));
  };
  const size_t before = width_to(place.start);
  const size_t marked = std::max(width_to(place.end), before + 1) - before;
  return usage_error(fmt::format("{}: {}\n    {}\n    {}{}", option, cause, escape_controls(text),
                                 std::string(before, ' '), std::string(marked, '^')),
                     std::move(remedy));
}

Expression parse_expression(const std::string& option, std::string_view text) {
  return ExpressionParser(option, text).whole_expression();
}

Condition parse_condition(std::string_view text) {
  return ExpressionParser("--where", text).whole_condition();
}

std::optional<TypeName> parse_type_name(std::string_view text) {
  TypeName name;
  while (!(text = trim(text)).empty()) {
    const auto word =
        text.substr(0, std::ranges::find_if_not(text, is_word_character) - text.begin());
    if (word.empty() && (name.base.empty() || text[0] != '*')) return std::nullopt;
    text.remove_prefix(std::max<size_t>(word.size(), 1));
    if (word.empty()) {
      ++name.pointers;
    } else if (is_one_of(word, "const volatile __user")) {
      name.is_const |= word == "const" && name.pointers == 0;
    } else if (name.pointers > 0) {
      return std::nullopt;
    } else {
      name.base.append(name.base.empty() ? "" : " ").append(word);
    }
  }
  return name.base.empty() ? std::nullopt : std::optional(name);
}

std::optional<uint64_t> parse_literal(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) return to_unsigned(text.substr(2), 16);
  return to_unsigned(text, text.starts_with('0') ? 8 : 10);
}

}  // namespace readlat::trace
