#include "model/compare/comparison.h"

#include "render/diff.h"
#include "render/words/changes.h"
#include "unit/saved/made_runs.h"

namespace readlat::test {
namespace {

using model::Verdict;
using testing::HasSubstr;

model::Comparison compared(const model::LatencyReport& before, const model::LatencyReport& after,
                           const std::string& gate) {
  return model::compare({.latency = before}, {.latency = after}, {model::parse_gate(gate)});
}

model::Check check_of(const model::LatencyReport& before, const model::LatencyReport& after,
                      const std::string& gate = "p99>10%") {
  return compared(before, after, gate).rows.at(0).checks.at(0);
}

model::LatencyReport steady_run(uint64_t ns, uint64_t calls = 1000) {
  auto run = latency_run(info_at("db1"));
  record(run, {}, ns, calls);
  return run;
}

TEST(Confidence, UsesTheRanksOfTheBinomialTables) {
  // Each call has a bucket of its own. The 95% interval of the median of 100 is ranks 40 to 61.
  model::Histogram calls;
  for (model::Bucket rank = 1; rank <= 100; ++rank) calls.record(model::bucket_min(100 + rank));
  const auto median = model::estimate_percentile(calls, 0.5, 0.025);
  EXPECT_EQ(median.low, model::bucket_min(140));
  EXPECT_EQ(median.high, model::bucket_max(161));
}

TEST(Confidence, SaysExactlyHowManyCallsItNeeds) {
  EXPECT_EQ(model::calls_needed(0.99, 0.025), 368U);
  EXPECT_EQ(check_of(steady_run(500), steady_run(500, 368)).verdict, Verdict::kPass);
  const auto check = check_of(steady_run(500), steady_run(500, 367));
  EXPECT_EQ(check.verdict, Verdict::kUnknown);
  EXPECT_EQ(check.reason, "367 calls of the 368 that it needs");
  EXPECT_FALSE(model::estimate_percentile(steady_run(500, 367).total(), 0.99, 0.025).high);
  EXPECT_EQ(check_of(steady_run(500, 1ULL << 50U), steady_run(500)).verdict, Verdict::kPass);
}

TEST(Confidence, HoldsTheTruthAsOftenAsItClaims) {
  const double true_p99 = 5000 * std::exp(2.3263);
  const double true_mean = 5000 * std::exp(0.5);
  int misses = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    const auto calls = random_run(seed, 1000, 5000, 1).total();
    const auto p99 = model::estimate_percentile(calls, 0.99, 0.025);
    const auto mean = model::estimate_mean(calls, 0.025);
    misses += p99.low > true_p99 || p99.high < true_p99 ? 1 : 0;
    misses += mean.low > true_mean || mean.high < true_mean ? 1 : 0;
  }
  EXPECT_LE(misses, 10);
}

TEST(Diff, PassesOneDistributionAndFailsASlowdownOf30Percent) {
  // The medians step through an octave, so that the percentiles meet every bucket's edge.
  for (unsigned step = 0; step < 16; ++step) {
    const double median = 4000 * std::exp2(step / 16.0);
    const auto before = random_run(step, 10'000, median, 0.3);
    const auto same = random_run(step + 100, 10'000, median, 0.3);
    const auto slower = random_run(step + 200, 10'000, median * 1.3, 0.3);
    for (const char* gate : {"p50>5%", "p99>5%", "mean>10%"}) {
      EXPECT_LE(check_of(before, same, gate).verdict, Verdict::kUnproven) << gate << step;
      EXPECT_EQ(check_of(before, slower, gate).verdict, Verdict::kFail) << gate << step;
      EXPECT_EQ(check_of(slower, before, gate).verdict, Verdict::kPass) << gate << step;
    }
    EXPECT_GE(check_of(before, slower).verdict, Verdict::kUnproven);
  }
}

TEST(Diff, BucketsAloneNeverHide30PercentFromALimitOf10) {
  for (uint64_t ns = 64'000; ns < 128'000; ns += 250) {
    auto before = steady_run(ns, 100'000);
    auto after = steady_run(ns * 13 / 10, 100'000);
    // With these, the extremes say nothing of where in its bucket the percentile lies.
    for (auto* run : {&before, &after}) {
      record(*run, {}, 1);
      record(*run, {}, 9'000'000);
    }
    ASSERT_EQ(check_of(before, after).verdict, Verdict::kFail) << ns;
  }
}

TEST(Diff, DoesNotFailOnAStepOverABucketsEdge) {
  auto before = steady_run(1124);
  auto after = steady_run(1125);
  record(before, {}, 1);
  record(after, {}, 9'000'000);
  EXPECT_EQ(check_of(before, after, "p50>1%").verdict, Verdict::kUnproven);
}

TEST(Diff, CannotJudgeAMissingRowHeavyLossOrASubstitute) {
  auto before = latency_run(info_at("db1"), {"comm"});
  record(before, {"cat"}, 500, 1000);
  auto after = before;
  record(before, {"dd"}, 500, 1000);
  const auto missing = compared(before, after, "p99>10%");
  EXPECT_THAT(render::diff_text(missing, {}),
              HasSubstr("UNKNOWN  p99>10% in vfs_read (fentry), comm dd: no calls after\n"));
  EXPECT_EQ(render::checks_summary(missing), "2 checks: 1 could not be judged; 1 passed");

  auto lossy = steady_run(500);
  lossy.ledger.entered += lossy.ledger.lost["no_room"] = 20;
  EXPECT_EQ(check_of(steady_run(500), lossy).reason, "2.0% of the calls after were lost");
  auto skipped = steady_run(500);
  skipped.ledger.skipped_unseen = 20;
  EXPECT_EQ(check_of(skipped, steady_run(500)).reason, "2.0% of the calls before were lost");

  auto substitute = latency_run(info_at("db1"), {}, {"read", "tracepoint", "vfs_read"});
  EXPECT_EQ(check_of(substitute, substitute).reason, "no calls");
  record(substitute, {}, 500, 1000);
  EXPECT_EQ(compared(steady_run(500), substitute, "p99>10%").count(Verdict::kUnknown), 2U);
}

TEST(Diff, DoubtsARunExactlyWhenStrictFailsIt) {
  const auto doubt = [](uint64_t lost, uint64_t skipped_unseen) {
    auto run = steady_run(500, 1000 - lost);
    run.ledger.entered += run.ledger.lost["return_missed"] = lost;
    run.ledger.skipped_unseen = skipped_unseen;
    run.ledger.kernel_missed = 500;  // Most are kretprobes of processes that are not traced.
    auto reason = check_of(steady_run(500), run).reason;
    EXPECT_EQ(!reason.empty(), run.ledger.lost_too_many() || run.ledger.kernel_skipped_too_many());
    return reason;
  };
  EXPECT_EQ(doubt(10, 10), "");
  EXPECT_EQ(doubt(11, 0), "1.1% of the calls after were lost");
  EXPECT_EQ(doubt(0, 11), "1.1% of the calls after were lost");
  EXPECT_EQ(doubt(20, 20), "2.0% of the calls after were lost");
}

TEST(Diff, CannotJudgeTheCallsOfARunThatWasCutOff) {
  const auto result = model::compare({.latency = steady_run(500)},
                                     {.latency = steady_run(500), .latency_cut_off = true},
                                     {model::parse_gate("calls>1%")});
  EXPECT_EQ(result.rows.at(0).checks.at(0).reason, "a run was cut off before its total");
}

TEST(Diff, JudgesCountersThatWereCountedAllTheTime) {
  const auto verdict = [](const model::CounterRow& before, const model::CounterRow& after) {
    return model::compare({.counters = {{.rows = {before}}}}, {.counters = {{.rows = {after}}}},
                          {model::parse_gate("cycles>5%")})
        .rows.at(0)
        .worst();
  };
  EXPECT_EQ(verdict(counter("cycles", 100), counter("cycles", 105)), Verdict::kPass);
  EXPECT_EQ(verdict(counter("cycles", 100), counter("cycles", 106)), Verdict::kFail);
  EXPECT_EQ(verdict(counter("cycles", 0), counter("cycles", 1)), Verdict::kFail);
  std::vector doubtful(3, counter("cycles", 100));
  doubtful[0].tally.sum.running_ns /= 2;
  doubtful[1].status = model::CounterStatus::kNotSupported;
  doubtful[2].user_only = true;
  for (const auto& row : doubtful)
    EXPECT_EQ(verdict(counter("cycles", 100), row), Verdict::kUnknown);
  EXPECT_THAT(refusal([&] { verdict(counter("a", 1), counter("a", 1)); }),
              HasSubstr("neither run"));
}

TEST(Gate, IsAFigureAndAPercentage) {
  EXPECT_EQ(model::parse_gate(" p99.9 > +2.5 % ").limit, 0.025);
  EXPECT_THAT(refusal([] { model::parse_gate("p99"); }), HasSubstr("in quotes"));
  for (const char* text : {"p99>10", "p99>2ms", ">1%", "p99>%", "p99>-1%", "p99>nan%", "p99>=1%"}) {
    EXPECT_THAT(refusal([&] { model::parse_gate(text); }), HasSubstr("Write it like")) << text;
  }
  for (const char* text : {"max>1%", "p100>1%", "p0>1%"}) {
    EXPECT_THAT(refusal([&] { check_of(steady_run(1), steady_run(1), text); }),
                HasSubstr("cannot judge"));
  }
}

TEST(Confidence, UsesTheValuesOfStudentsTables) {
  for (const auto& [runs, t] : std::map<uint64_t, double>{
           {2, 12.706}, {3, 4.303}, {10, 2.262}, {121, 1.980}, {5000, 1.961}}) {
    const auto mean =
        model::estimate_mean_of_runs(100, std::sqrt(static_cast<double>(runs)), runs, 0.025);
    EXPECT_NEAR(*mean.high - 100, t, 0.005) << runs;
  }
}

}  // namespace
}  // namespace readlat::test
