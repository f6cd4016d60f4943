#include <elf.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "trace/values/dwarf_types.h"
#include "trace/values/usdt_signature.h"

namespace readlat::trace {
namespace {

constexpr uint64_t kProbeAddress = 0x1000;
constexpr uint64_t kTotalAddress = 0x4000;
#ifdef __x86_64__
constexpr int kOwnMachine = EM_X86_64;
#else
constexpr int kOwnMachine = EM_AARCH64;
#endif

Argument operand(std::string_view text, int machine = kOwnMachine) {
  return usdt_argument(text, machine, kProbeAddress, [](std::string_view name) {
    return name == "total" ? std::optional(kTotalAddress) : std::nullopt;
  });
}

/// `base` is a register as DWARF numbers it.
void expect_in_memory(std::string_view text, unsigned base, int64_t displacement) {
  const Argument argument = operand(text);
  ASSERT_EQ(argument.obstacle, "") << text;
  EXPECT_EQ(argument.words, std::vector{word_of_dwarf_register(base).value()}) << text;
  EXPECT_TRUE(argument.stack_offset) << text;
  EXPECT_EQ(static_cast<int64_t>(argument.operand.value().constant), displacement) << text;
}

#ifdef __x86_64__
TEST(UsdtOperand, IsAnyPartOfARegister) {
  for (const char* text : {"8@%rdx", "-4@%edx", "2@%dx", "1@%dl", "1@%dh", "%rdx"})
    EXPECT_EQ(operand(text).words, std::vector{word_of_dwarf_register(1).value()}) << text;
  EXPECT_EQ(operand("1@%dh").first_bit, 8U);
  EXPECT_EQ(operand("-2@%r13w").type->name, "int16");
}

TEST(UsdtOperand, IsInMemory) {
  expect_in_memory("-4@-20(%rbp)", 6, -20);
  expect_in_memory("8@(%rsp)", 7, 0);
  expect_in_memory("8@8+total(%rip)", 16, kTotalAddress + 8 - kProbeAddress);
  expect_in_memory("8@total+0x10(%rip)", 16, kTotalAddress + 16 - kProbeAddress);
  expect_in_memory("4@-96(%rbp,%rax,8)", 6, -96);
  EXPECT_EQ(operand("4@-96(%rbp,%rax,8)").operand.value().shift, 3U);
}

TEST(UsdtOperand, SaysWhyItCannotBeRead) {
  EXPECT_THAT(operand("8f@%xmm0").obstacle, testing::HasSubstr("floating-point"));
  EXPECT_THAT(operand("4@%fs:count@tpoff").obstacle, testing::HasSubstr("thread-local"));
  EXPECT_THAT(operand("4@hidden(%rip)").obstacle, testing::HasSubstr("variable hidden"));
  for (const char* text : {"", "8@", "3@%rax", "8@(%rax", "8@(%eax)", "8@(%rax,%rbx,3)"})
    EXPECT_NE(operand(text).obstacle, "") << text;
}
#else
TEST(UsdtOperand, IsInMemory) {
  expect_in_memory("-4@[sp, 44]", 31, 44);
  expect_in_memory("8@[x29, #-16]", 29, -16);
  expect_in_memory("8@[x1]", 1, 0);
  expect_in_memory("-4@[x1, x2, lsl 2]", 1, 0);
  EXPECT_EQ(operand("-4@[x1, x2, lsl 2]").operand.value().shift, 2U);
}
#endif

TEST(UsdtOperand, IsAConstant) {
  EXPECT_EQ(operand("-4@$-42", EM_X86_64).operand.value().constant, uint64_t{0} - 42);
  EXPECT_EQ(operand("-4@-42", EM_AARCH64).operand.value().constant, uint64_t{0} - 42);
  EXPECT_FALSE(operand("8@xzr", EM_AARCH64).operand.value().has_base);
}

RC_GTEST_PROP(UsdtOperand, AnyTextIsPlacedOrHasAnObstacle, ()) {
  const auto parts = *rc::gen::container<std::vector<std::string>>(
      rc::gen::element<std::string>("8@", "-", "+", "(", ")", ",", "[", "]", " ", "%rax", "%rip",
                                    "x1", "sp", "lsl", "$", "#", "4", "total", ":", "f"));
  std::string text;
  for (size_t i = 0; i < parts.size() % 8; ++i) text += parts[i];
  const Argument argument = operand(text, *rc::gen::element(EM_X86_64, EM_AARCH64));
  RC_ASSERT(argument.words.size() == 1U || !argument.obstacle.empty());
}

}  // namespace
}  // namespace readlat::trace
