// A call that ends in a jump is timed to its real end, or counted as lost.

#include "user.h"

namespace readlat::test {
namespace {

using testing::Not;

Trace expect_ends(const std::string& function, const std::string& acts, uint64_t timed,
                  uint64_t unseen, const Argv& options = {}) {
  auto result = trace(funcs(function) + options, user("jumps", acts));
  EXPECT_EQ(result.total.ledger.entered, timed + unseen) << result;
  EXPECT_EQ(result.total.ledger.recorded, timed) << result;
  EXPECT_EQ(result.total.ledger.lost, (unseen > 0 ? Counts{{"end_unseen", unseen}} : Counts{}));
  EXPECT_EQ(result.total.ledger.unmatched_returns, 0);
  if (timed > 0) {
    EXPECT_GE(result.total.row(function).min_ns, 5 * kMillisecond);
  }
  return result;
}

TEST(JumpAway, ToAHarmlessFunctionOfALibraryTakesTheTrampoline) {
  EXPECT_THAT(expect_ends(":to_library", "library 3", 3, 0).err, Not(HasSubstr("lost")));
}

TEST(JumpAway, ToALibraryThatCallsBackDoesNot) {
  expect_ends(":to_callback", "callback 2", 2, 2);
}

TEST(JumpAway, IsTimedInADirectCallerAndLostInAnyOther) {
  const auto result = expect_ends(":to_pointer", "direct 2 indirect 3 direct 2 indirect 1", 4, 4);
  EXPECT_THAT(result.err, HasSubstr("counted as lost unless"));
}

TEST(JumpAway, IsLostWithoutDirectCallers) {
  const auto result =
      expect_ends(":to_library", "library 3", 0, 3, words_of("--returns instructions"));
  EXPECT_THAT(result.err, HasSubstr("is counted as lost"));
}

TEST(JumpAway, IsTimedInTheCallerOfAFunctionThatForwards) {
  expect_ends(":to_pointer", "forwarded 3", 3, 0);
}

TEST(JumpAway, MayBeTheWholeFunction) {
  expect_ends(":only_jumps", "only_jumps 3", 3, 0);
}

TEST(JumpAway, DoesNotEndWhereACatchHandlerGoesOn) {
  expect_ends(":to_pointer", "caught 3", 0, 3);
}

TEST(JumpAway, DoesNotEndWithALaterCall) {
  expect_ends(":to_pointer", "forward_once 2", 0, 2);
  expect_ends(":to_pointer_or_ordinary", "shared 2", 2, 2);
}

void expect_callee_told_apart() {
  const auto result = trace(funcs(":to_ordinary"), user("jumps", "callee 3"));
  expect_counts(result, {{":to_ordinary", 3}});
  EXPECT_EQ(result.total.ledger.lost, (Counts{{"never_returned", 6}}));
  EXPECT_GE(result.total.row(":to_ordinary").min_ns, 10 * kMillisecond);
}

TEST(TailCall, ThatWasLeftDoesNotEndWithALaterCallOfItsCallee) {
  expect_callee_told_apart();
}

TEST(UserGuest, TailCallThatWasLeftDoesNotEndWithALaterCallOfItsCallee) {
  expect_callee_told_apart();
}

// A million traps would take a second or more.
TEST(TailCall, PutsNoProbeInALoop) {
  const auto result = expect_ends(":to_loops", "loops 3", 3, 0);
  EXPECT_LT(result.total.row(":to_loops").min_ns, 200 * kMillisecond);
}

TEST(LoneReturn, TakesTwoProbesInTheRightOrder) {
  const auto result = trace(funcs(":lone_return") + words_of("--returns instructions"),
                            user("jumps", "lone_return 5"));
  expect_counts(result, {{":lone_return", 5}});
  expect_clean(result);
}

TEST(UserGuest, JumpsAwayAreTimedInTheirCallers) {
  const auto result =
      trace(funcs(":to_pointer :only_jumps :lone_return") + words_of("--returns instructions"),
            user("jumps", "direct 2 indirect 1 only_jumps 3 lone_return 4 caught 1"));
  expect_counts(result, {{":to_pointer", 2}, {":only_jumps", 3}, {":lone_return", 4}});
  EXPECT_EQ(result.total.ledger.lost, (Counts{{"end_unseen", 2}}));
  EXPECT_GE(result.total.row(":only_jumps").min_ns, 5 * kMillisecond);
}

}  // namespace
}  // namespace readlat::test
