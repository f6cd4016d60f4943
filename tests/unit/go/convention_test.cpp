#include <elf.h>
#include <gmock/gmock.h>

#include "trace/values/go_convention.h"

namespace readlat::trace {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TypeRef scalar(Type::Kind kind, uint64_t size) {
  return std::make_shared<Type>(Type{.kind = kind, .size = size});
}

TypeRef integer(uint64_t size = 8) {
  return scalar(Type::Kind::kInteger, size);
}

TypeRef array_of(const TypeRef& element, uint64_t length) {
  return std::make_shared<Type>(Type{.kind = Type::Kind::kArray,
                                     .size = element->size * length,
                                     .target = [element] { return element; }});
}

TEST(GoConvention, GivesFloatsNoIntegerRegister) {
  const auto layout =
      lay_out_go_call(EM_X86_64,
                      {scalar(Type::Kind::kFloat, 8), scalar(Type::Kind::kCounted, 16), integer(1)},
                      {})
          .value();
  EXPECT_THAT(layout.arguments[0].registers, IsEmpty());
  EXPECT_THAT(layout.arguments[1].registers, ElementsAre(0, 3));  // rax and rbx
  EXPECT_THAT(layout.arguments[2].registers, ElementsAre(2));     // rcx
  EXPECT_EQ(layout.size, 32);
}

TEST(GoConvention, NeverSplitsAValueBetweenRegistersAndTheStack) {
  std::vector<TypeRef> arguments(8, integer());
  arguments.push_back(scalar(Type::Kind::kCounted, 16));
  arguments.push_back(integer());
  const auto x86 = lay_out_go_call(EM_X86_64, arguments, {}).value();
  EXPECT_TRUE(x86.arguments[8].on_stack);
  EXPECT_THAT(x86.arguments[9].registers, ElementsAre(11));
  const auto arm64 = lay_out_go_call(EM_AARCH64, arguments, {}).value();
  EXPECT_THAT(arm64.arguments[8].registers, ElementsAre(8, 9));
}

TEST(GoConvention, PutsLongArraysOnTheStackBeforeTheResults) {
  const auto layout =
      lay_out_go_call(EM_X86_64,
                      {array_of(integer(1), 3), array_of(integer(), 1), array_of(integer(4), 2)},
                      {array_of(integer(), 2), integer()})
          .value();
  EXPECT_THAT(layout.arguments[1].registers, ElementsAre(0));
  EXPECT_EQ(layout.arguments[2].offset, 4);
  EXPECT_EQ(layout.results[0].offset, 16);
  EXPECT_THAT(layout.results[1].registers, ElementsAre(0));
  EXPECT_EQ(layout.size, 40);
}

TEST(GoConvention, PlacesNothingBesideAnUnknownType) {
  EXPECT_FALSE(lay_out_go_call(EM_X86_64, {scalar(Type::Kind::kOther, 8), integer()}, {}));
}

}  // namespace
}  // namespace readlat::trace
