// Both ways to see a return must give the same answers.

#include "support/json.h"
#include "user.h"

namespace readlat::test {
namespace {

class BothReturns : public testing::TestWithParam<std::string> {
 protected:
  static Trace traced(const std::string& specs, const std::string& acts) {
    return trace(funcs(specs) + Argv{"--returns", GetParam()}, user("plain", acts));
  }
};

uint64_t self_ns(const Trace& trace, const std::string& target) {
  const auto lines = json_lines(trace.out);
  for (const auto& row : lines.back().at("rows")) {
    if (row.at("target") == target) return row.at("self_ns");
  }
  throw std::runtime_error("no row for " + target);
}

TEST_P(BothReturns, CountEveryThread) {
  const auto result = traced(":leaf", "leaf 5 threads 1");
  expect_counts(result, {{":leaf", 4005}});
  expect_clean(result);
  EXPECT_EQ(result.total.row(":leaf").backend, "uprobe");
}

TEST_P(BothReturns, TimeEachLevelOfARecursion) {
  const auto result = traced(":recurse", "recurse 1");
  expect_counts(result, {{":recurse", 5}});
  const Row& row = result.total.row(":recurse");
  for (uint64_t level = 1; level <= 5; ++level) {
    EXPECT_GE(row.at_least(level * 10 * kMillisecond), 6 - level);
  }
  EXPECT_GE(row.sum_ns, 150 * kMillisecond);
}

TEST_P(BothReturns, SplitTotalFromSelfTime) {
  const auto result = traced(":nest_*", "nest 3");
  expect_counts(result, {{":nest_outer", 3}, {":nest_inner", 3}});
  const uint64_t inner = result.total.row(":nest_inner").sum_ns;
  EXPECT_GE(inner, 60 * kMillisecond);
  EXPECT_EQ(self_ns(result, ":nest_inner"), inner);
  EXPECT_GE(self_ns(result, ":nest_outer"), 15 * kMillisecond);
  EXPECT_EQ(self_ns(result, ":nest_outer"), result.total.row(":nest_outer").sum_ns - inner);
}

TEST_P(BothReturns, IncludeATailCallsTime) {
  for (const auto* specs : {":tail_caller", ":tail_caller :nest_inner"}) {
    const auto result = traced(specs, "nest 1 tail 2 nest 1");
    expect_counts(result, {{":tail_caller", 2}});
    expect_clean(result);
    EXPECT_GE(result.total.row(":tail_caller").min_ns, 20 * kMillisecond);
  }
}

TEST_P(BothReturns, BillATailCallToTheCalleeInEitherOrder) {
  for (const auto* specs : {":nest_inner :tail_caller", ":tail_caller :nest_inner"}) {
    const auto result = traced(specs, "tail 2");
    // Half, since the two probes read the clock at different moments.
    EXPECT_LE(self_ns(result, ":tail_caller"),
              result.total.row(":tail_caller").sum_ns - result.total.row(":nest_inner").sum_ns / 2);
  }
}

TEST(UserExec, ReadlatsOwnIsNotCountedAndEndsTheOldCalls) {
  EXPECT_EQ(trace(funcs("libc:execve"), {"true"}).total.ledger.entered, 0u);
  const auto result =
      trace(funcs("libc:execve") + Argv{"-i", "100ms"}, {"sh", "-c", "exec sleep 1"});
  EXPECT_EQ(
      result.total.ledger.lost,
      (Counts{{"never_returned", result.total.ledger.entered - result.total.ledger.recorded}}));
  ASSERT_GE(result.intervals.size(), 3u);
  EXPECT_EQ(result.intervals[result.intervals.size() - 2].ledger.in_flight, 0u) << result;
}

TEST_P(BothReturns, SeeEveryCaseOfASwitch) {
  const auto result = traced(":choose", "choose 2");
  expect_counts(result, {{":choose", 14}});
  expect_clean(result);
  EXPECT_EQ(result.total.row(":choose").substitute_for, std::nullopt);
}

TEST_P(BothReturns, CountWhatLongjmpSkipsAsLost) {
  const auto result = traced(":maybe_jump", "longjmp 5");
  expect_counts(result, {{":maybe_jump", 5}});
  EXPECT_EQ(result.total.ledger.lost, (Counts{{"never_returned", 5}}));
}

// The workload checks what they did: on a processor with AVX, a kernel would refuse their first
// instruction, or run it wrongly.
TEST_P(BothReturns, WorkOnTheStringFunctionsInUse) {
  const auto result = traced("libc:strlen libc:memcpy libc:memset", "strings 1000");
  for (const auto* target : {"libc:strlen", "libc:memcpy", "libc:memset"}) {
    EXPECT_THAT(result.total.count(target), testing::AllOf(testing::Ge(1000), testing::Lt(1020)));
  }
  expect_clean(result);
}

INSTANTIATE_TEST_SUITE_P(User, BothReturns, testing::Values("trampoline", "instructions"),
                         [](const auto& way) { return way.param; });

TEST_P(BothReturns, TimeATailCallToALibrary) {
  const auto result = traced(":tail_to_library", "tail_to_library 3");
  expect_counts(result, {{":tail_to_library", 3}});
  expect_clean(result);
  EXPECT_EQ(result.total.row(":tail_to_library").substitute_for, std::nullopt);
}

// Starting readlat is slow in a guest, so each run there checks several things.
TEST(UserGuest, BothWaysCountAndNest) {
  for (const auto* way : {"auto", "instructions"}) {
    const auto result =
        trace(funcs(":recurse :nest_* :tail_caller :cloned libc:strlen") + Argv{"--returns", way},
              user("plain", "recurse 1 nest 2 tail 1 cloned 3 cloned_copy 7 strings 100"));
    expect_counts(result, {{":recurse", 5},
                           {":nest_outer", 2},
                           {":nest_inner", 3},
                           {":tail_caller", 1},
                           {":cloned", 10}});
    expect_clean(result);
    EXPECT_GE(result.total.count("libc:strlen"), 100);
    EXPECT_GE(result.total.row(":recurse").sum_ns, 150 * kMillisecond);
    EXPECT_LE(self_ns(result, ":nest_outer"),
              result.total.row(":nest_outer").sum_ns - 40 * kMillisecond);
  }
}

}  // namespace
}  // namespace readlat::test
