// The grammar, and recipes against what C++ makes of the same expressions.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/strings.h"
#include "trace/values/bind.h"

namespace readlat::trace {
namespace {

using Strings = std::vector<std::string>;
using testing::HasSubstr;

std::string made_of(const Strings& pieces) {
  return join(*rc::gen::resize(14, rc::gen::container<Strings>(rc::gen::elementOf(pieces))), "");
}

std::string refusal_of(const std::string& condition) {
  try {
    const auto parsed = parse_condition(condition);
    auto value = bind_expression(parsed.value, untyped_signature("f", first_words(2), "no reason"));
    bind_comparison(parsed, value);
  } catch (const Error& error) {
    return error.what() + ('\n' + error.remedy());
  }
  return "";
}

/// What follow() in the programs does without memory.
uint64_t narrowed(uint64_t word, const value_recipe& recipe) {
  for (unsigned i = 0; i < recipe.narrowing_count; ++i) {
    const auto [mask, left, right] = recipe.narrowings[i];
    word = static_cast<uint64_t>(static_cast<int64_t>(word << left) >> right) & mask;
  }
  return word;
}

uint64_t cast_to(uint64_t word, unsigned bits, bool is_signed) {
  const uint64_t high = word << (64 - bits);
  return is_signed ? static_cast<uint64_t>(static_cast<int64_t>(high) >> (64 - bits))
                   : high >> (64 - bits);
}

TEST(Expressions, AnyTextIsReadOrRefusedWithAPlaceInIt) {
  EXPECT_TRUE(rc::check([] {
    const auto text =
        made_of({"arg0",     "arg1", "args", "ret", "op", "str", "log2", "(",       ")", "(int8)",
                 "(char *)", "*",    "->",   ".",   "&",  "~",   "0x",   "7",       "-", ",",
                 " ",        "==",   "<",    "\"",  "x",  "\n",  "\xff", "\xc3\xa9"});
    const auto lines = refusal_of(text);
    if (lines.empty()) return;
    const auto parts = split(lines, '\n');
    RC_ASSERT(parts.size() == 4U);
    RC_ASSERT(parts[0].starts_with("--where: "));
    RC_ASSERT(parts[2].find_first_not_of(" ^") == std::string_view::npos);
    RC_ASSERT(parts[2].ends_with('^') && parts[2].size() <= parts[1].size() + 1);
  }));
}

TEST(Expressions, SpacesChangeNothing) {
  EXPECT_TRUE(rc::check([] {
    const Strings tokens{"str", "(", "(", "(", "struct a", "*", ")",    "args", ".", "b", ")",
                         "->",  "c", ".", "d", "&",        "~", "0x1F", ",",    "9", ")"};
    std::string text;
    for (const auto& token : tokens) text += token + made_of({" ", "\t", ""}).substr(0, 3);
    const auto parsed = parse_expression("--by", text);
    RC_ASSERT(parsed.name == "b" && parsed.max_length == 9U && parsed.steps.size() == 4U);
    RC_ASSERT(parsed.steps[0].type.base == "struct a" && parsed.steps[0].type.pointers == 1U);
    RC_ASSERT(parsed.steps[1].field == "c" && parsed.steps[2].field == "d" &&
              parsed.steps[3].mask == ~uint64_t{31});
  }));
}

TEST(Expressions, CastsAndMasksGiveWhatCDoes) {
  EXPECT_TRUE(rc::check([] {
    const auto word = *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>());
    uint64_t expected = word;
    std::string text = "arg0";
    for (int steps = *rc::gen::inRange(1, 4); steps > 0; --steps) {
      if (*rc::gen::arbitrary<bool>()) {
        const auto mask = *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>()) >>
                          *rc::gen::element(0, 33, 57);
        text = fmt::format("({} & {:#x})", text, mask);
        expected &= mask;
        continue;
      }
      const auto bits = *rc::gen::element(8U, 16U, 32U, 64U);
      const bool is_signed = *rc::gen::arbitrary<bool>();
      text = fmt::format("({}int{}){}", is_signed ? "" : "u", bits, text);
      expected = cast_to(expected, bits, is_signed);
    }
    if (refusal_of(text + " == 0").find("too many casts") != std::string::npos) RC_DISCARD(text);
    const auto value =
        bind_expression(parse_expression("--by", text), untyped_signature("f", {0}, "no reason"));
    RC_ASSERT(narrowed(word, value.recipe) == expected);
  }));
}

TEST(Conditions, TheirRangesGiveWhatCDoes) {
  EXPECT_TRUE(rc::check([] {
    const bool is_signed = *rc::gen::arbitrary<bool>();
    const auto some_number = [is_signed] {
      return static_cast<int64_t>(
          cast_to(*rc::gen::element(0, 1, 2, 127, 128, 129, 254, 255), 8, is_signed));
    };
    const int64_t left = some_number(), right = some_number();
    const std::map<std::string, bool> truths{{"==", left == right}, {"!=", left != right},
                                             {"<", left < right},   {"<=", left <= right},
                                             {">", left > right},   {">=", left >= right}};
    for (const auto& [comparison, truth] : truths) {
      const auto text = fmt::format("({}int8)arg0 {} {}", is_signed ? "" : "u", comparison, right);
      if (refusal_of(text).find("never") != std::string::npos) {
        RC_ASSERT(!truth);
        continue;
      }
      const auto condition = parse_condition(text);
      auto value = bind_expression(condition.value, untyped_signature("f", {0}, "no reason"));
      bind_comparison(condition, value);
      const bool within = static_cast<uint64_t>(left) - value.recipe.low <= value.recipe.span;
      RC_ASSERT((within == ((value.recipe.flags & RECIPE_NEGATED) == 0)) == truth);
    }
  }));
}

TEST(Conditions, WhatPeopleTypeByMistakeGetsItsRemedy) {
  const std::map<std::string, std::string> remedies{
      {"ret", "in quotes"},
      {"ret = 1", "Compare with =="},
      {"ret > 0 && arg0 == 1", "once for each condition"},
      {"arg0 + 1 == 2", "Compare with"},
      {"RET == 1", "Did you mean ret?"},
      {"fd == 1", "args.fd"},
      {"str(arg0) == \u201cx\u201d", "curly quote"},
      {"str(arg0) == \"x", "not closed"},
      {"str(arg0) < x", "no order"},
      {"arg0 ~ x*", "use str(X)"},
      {"arg0 == 4k", "this is not"},
      {"arg0 == 99999999999999999999", "this is not"},
      {"(uint8)arg0 == 256", "never"},
      {"(quux)arg0 == 1", "not known"},
      {"log2(arg0) > 3", "Compare the value itself"},
      {"hex(str(arg0)) == 1", "around the whole"},
      {"(arg0 == 1", "a ) is missing"},
      {"arg2 == 1", "It has arg0 and arg1"}};
  for (const auto& [text, remedy] : remedies)
    EXPECT_THAT(refusal_of(text), HasSubstr(remedy)) << text;
  for (const char* text : {" ret<0\n", "retval != -ENOENT", "arg0&0644==0", "str(arg1)=='a && b'",
                           "(uint32)arg0 == -1"})
    EXPECT_EQ(refusal_of(text), "") << text;
}

}  // namespace
}  // namespace readlat::trace
