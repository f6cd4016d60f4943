#include <gmock/gmock.h>

#include "cells.h"
#include "model/explain/explanation.h"
#include "render/words/verdict.h"

namespace readlat::test {
namespace {

using model::Activity;
using model::Cause;
using model::Finding;
using model::Tail;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

model::Explanation explained(const std::vector<Calls>& calls, const Tail& tail = {}) {
  return model::explain(*row_of(calls).breakdown, tail);
}

std::string verdict_on(const std::vector<Calls>& calls, const Tail& tail = {}) {
  return render::verdict(explained(calls, tail), "vfs_read");
}

TEST(Tail, ReadsPercentiles) {
  EXPECT_EQ(model::parse_tail_percentile("p99"), Tail{});
  EXPECT_EQ(model::parse_tail_percentile("p99.9")->share, 0.001);
  EXPECT_EQ(model::parse_tail_percentile("p50")->share, 0.5);
  EXPECT_EQ(model::calls_needed(*model::parse_tail_percentile("p99.9999")), 1'000'000);
  for (const char* bad : {"", "p", "99", "p9", "p49", "p100", "p999", "p99.", "p99.99999", "p9x",
                          "p99,9", "p-1", "5ms"}) {
    EXPECT_FALSE(model::parse_tail_percentile(bad)) << bad;
  }
}

TEST(Cut, SnapsDownToABandsEdge) {
  const auto it = explained({{980, 2 * kUs}, {20, 5 * kMs, disk_wait()}});
  EXPECT_EQ(it.threshold_ns, 4'096'000);
  EXPECT_EQ(it.tail.count, 20);
  EXPECT_EQ(it.tail.mean_ns(), 5 * kMs);
  EXPECT_EQ(it.typical.count, 980);
  EXPECT_EQ(it.cause(), Cause::kBlocked);
}

TEST(Cut, DoesNotSwampAFewSlowCallsWithOrdinaryOnes) {
  const auto it = explained({{997, 2 * kUs}, {3, 5 * kMs, disk_wait()}});
  EXPECT_EQ(it.tail.count, 3);
  EXPECT_EQ(it.finding, Finding::kSlow);
}

TEST(Cut, KeepsAWideHumpRatherThanOneOutlier) {
  const auto it =
      explained({{899, 2 * kUs}, {100, 5 * kMs, disk_wait()}, {1, 9 * kMs, cpu_wait()}});
  EXPECT_EQ(it.tail.count, 101);
  EXPECT_EQ(it.cause(), Cause::kBlocked);
}

TEST(Cut, FollowsTheTailThatIsAskedFor) {
  const std::vector<Calls> calls = {
      {9800, 2 * kUs}, {190, kMs, disk_wait()}, {10, 9 * kMs, cpu_wait()}};
  EXPECT_EQ(explained(calls).cause(), Cause::kBlocked);
  EXPECT_EQ(explained(calls, {.share = 0.001}).tail.count, 10);
  EXPECT_EQ(explained(calls, Tail::over(5 * kMs)).cause(), Cause::kRunqueue);
  EXPECT_THAT(verdict_on(calls, Tail::over(20 * kMs)), HasSubstr("no call took over 20ms"));
}

TEST(Cut, BelowTheMedianIsNotSetBesideItself) {
  EXPECT_EQ(explained({{100, 5 * kMs, disk_wait()}}, Tail::over(kMs)).cause(), Cause::kBlocked);
  const auto most = explained({{10, 2 * kUs}, {90, 5 * kMs, disk_wait()}}, Tail::over(kMs));
  EXPECT_EQ(most.typical.count, 10);
  EXPECT_EQ(most.cause(), Cause::kBlocked);
}

TEST(Cut, BlamesWhatGrowsAndNotWhatIsLargest) {
  model::Breakdown breakdown;
  breakdown.cells[{model::band_for(kMs)}] = {.count = 98, .ns = {98 * kMs}};
  breakdown.cells[{model::band_for(1900 * kUs)}] = {.count = 2, .ns = {2 * kMs, 1800 * kUs}};
  EXPECT_EQ(model::explain(breakdown, {}).cause(), Cause::kRunqueue);
}

TEST(Verdict, NamesTheWaitTheWakerAndTheFile) {
  EXPECT_EQ(
      verdict_on({{990, 2 * kUs},
                  {9, 5 * kMs, disk_wait(), "/srv/data.db"},
                  {1, 5 * kMs, disk_wait(), "/etc/hosts"}}),
      "The slowest 1.0% (10 calls, mean 5.0ms) spend >99.9% of their time in load_page, blocked in "
      "folio_wait_bit, woken by the virtio0 interrupt; 9 of them read /srv/data.db.");
}

TEST(Verdict, NamesWhoHadTheCpu) {
  EXPECT_THAT(verdict_on({{980, 2 * kUs}, {20, 3 * kMs, cpu_wait()}}),
              HasSubstr("waiting for a CPU held by hog."));
}

TEST(Verdict, NamesPageFaultsOnlyIfTheyCanAccountForTheTime) {
  EXPECT_THAT(verdict_on({{980, 2 * kUs}, {.count = 20, .ns = kMs, .faults = 2048}}),
              HasSubstr("on the CPU, with 2,048 page faults each (typical: 0)"));
  EXPECT_THAT(verdict_on({{980, 2 * kUs}, {.count = 20, .ns = 50 * kMs, .faults = 1}}),
              Not(HasSubstr("page faults")));
}

TEST(Verdict, NamesACounterThatGrows) {
  EXPECT_THAT(verdict_on({{.count = 980, .ns = kUs, .misses = 3},
                          {.count = 20, .ns = kMs, .misses = 9000}}),
              HasSubstr("9,000 cache-misses each (typical: 3)"));
}

TEST(Verdict, NamesWhoWantsAKernelLock) {
  const auto lock = wait_in(
      Activity::kBlocked,
      {"schedule_preempt_disabled", "__mutex_lock.constprop.0", "mutex_lock", "pipe_read.isra.0"},
      {"task", "rival"});
  const std::vector<Calls> calls = {{980, 2 * kUs}, {20, kMs, lock, "pipe", "pipe"}};
  EXPECT_THAT(verdict_on(calls), HasSubstr("blocked on a lock in pipe_read, woken by rival"));
  EXPECT_EQ(explained(calls).finding, Finding::kSlow);
}

TEST(Verdict, HedgesWhenWakersDiffer) {
  auto other = disk_wait();
  other.waker = {"task", "kworker"};
  EXPECT_THAT(verdict_on({{980, kUs}, {14, kMs, disk_wait()}, {6, kMs, other}}),
              HasSubstr("mostly woken by the virtio0 interrupt"));
}

TEST(Verdict, DoesWithoutStacks) {
  EXPECT_THAT(verdict_on({{980, kUs}, {20, kMs, model::Wait{Activity::kBlocked, {"unknown"}}}}),
              HasSubstr("of their time blocked."));
}

TEST(Verdict, GivesTwoCausesInTheTail) {
  const auto words = verdict_on({{990, kUs}, {6, 5 * kMs, disk_wait()}, {4, 5 * kMs, cpu_wait()}});
  EXPECT_THAT(words, HasSubstr("60% of their time in load_page, blocked in folio_wait_bit"));
  EXPECT_THAT(words, HasSubstr("Another 40% is spent waiting for a CPU held by hog"));
}

TEST(Verdict, NamesAnotherHumpsFileEvenIfTheCauseIsTheSame) {
  EXPECT_THAT(verdict_on({{600, kUs}, {390, 300 * kUs, {}, "/slow"}, {10, 9 * kMs, {}, "/huge"}}),
              testing::ContainsRegex("read /huge. Besides, 390 calls .* read /slow"));
}

TEST(Verdict, SaysWhenOneCallHasTheTime) {
  EXPECT_THAT(verdict_on({{980, kUs}, {19, 100 * kUs}, {1, 50 * kMs, cpu_wait()}}),
              HasSubstr("held by hog (mainly in 1 call)"));
}

TEST(Verdict, TooFewCalls) {
  EXPECT_THAT(verdict_on({{40, kUs}, {2, kMs, disk_wait()}}),
              testing::AllOf(
                  StartsWith("Together, the calls spend 98% of their time in load_page"),
                  HasSubstr("Too few calls to tell a tail: 42, where the slowest 1% needs 100.")));
  EXPECT_EQ(explained({{40, kUs}, {2, kMs, disk_wait()}}, Tail::over(500 * kUs)).finding,
            Finding::kSlow);
  EXPECT_EQ(verdict_on({}), "Too few calls: none has returned.");
}

TEST(Verdict, NoTailStillSaysWhereTheTimeGoes) {
  const auto words = verdict_on({{980, kMs, disk_wait()}, {20, 1500 * kUs, disk_wait()}});
  EXPECT_THAT(words, StartsWith("There is no tail to speak of"));
  EXPECT_THAT(words, HasSubstr("blocked in folio_wait_bit"));
  EXPECT_EQ(explained({{1000, kUs}}).finding, Finding::kNoTail);
  EXPECT_EQ(explained({{980, 300}, {20, 1000}}).finding, Finding::kNoTail);
}

TEST(Verdict, LargerCallsAreNotSlow) {
  const Calls small{.count = 980, .ns = 2 * kUs, .bytes = 4096};
  EXPECT_THAT(verdict_on({small, {.count = 20, .ns = 2 * kMs, .bytes = 8 << 20}}),
              HasSubstr("are simply larger: 8.0MiB against a typical 4.0KiB, and no slower"));
  EXPECT_EQ(explained({small, {.count = 20, .ns = 2 * kMs, .bytes = 64 << 10}}).finding,
            Finding::kSlow);
  EXPECT_EQ(explained({small, {20, 2 * kMs, disk_wait(), {}, {}, 8 << 20}}).finding,
            Finding::kSlow);
}

TEST(Idle, IsExplainedWhenItIsTheOnlyTail) {
  const std::vector<Calls> calls = {
      {1958, kUs}, {2, 4 * kMs, cpu_wait()}, {40, 5 * kMs, pipe_wait()}};
  EXPECT_EQ(explained(calls).finding, Finding::kIdle);
  EXPECT_THAT(verdict_on(calls), HasSubstr("blocked in pipe_read, woken by producer"));
  EXPECT_THAT(verdict_on(calls), HasSubstr("an idle wait for input"));
}

TEST(Idle, IsLeftOutOnceThreeOtherCallsTook96Microseconds) {
  const auto left_out = [](const Calls& others, const Tail& tail = {}) {
    return explained({{290, 4 * kUs}, others, {6, 40 * kMs, pipe_wait()}}, tail).set_aside.count;
  };
  EXPECT_EQ(left_out({2, 30 * kMs}), 0);
  EXPECT_EQ(left_out({50, 95 * kUs}), 0);
  EXPECT_EQ(left_out({3, 96 * kUs}), 6);
  EXPECT_EQ(left_out({1, 30 * kMs}, Tail::over(10 * kMs)), 6);
  EXPECT_EQ(left_out({3, kMs}, {.idle = model::IdleRule::kKeep}), 0);
  EXPECT_EQ(left_out({1, kUs}, {.idle = model::IdleRule::kDrop}), 6);
}

TEST(Idle, IsLeftOutForAQuotaOrAHogButNotForNoise) {
  const auto left_out = [](const Calls& others) {
    return explained({{1200, 4 * kUs}, others, {12, 40 * kMs, pipe_wait()}}).set_aside.count;
  };
  EXPECT_EQ(left_out({5, 800 * kUs, cpu_wait()}), 0);
  EXPECT_EQ(left_out({20, 800 * kUs, cpu_wait()}), 12);
  EXPECT_EQ(left_out({3, 50 * kMs, model::Wait{Activity::kRunqueue, {"quota", "quota"}}}), 12);
}

TEST(Idle, IsNeverInAUserFunctionOrASpanUnlessDropped) {
  const auto breakdown = *row_of({{980, kUs}, {3, kMs}, {20, 40 * kMs, pipe_wait()}}).breakdown;
  for (const model::Target& target : {model::Target{":handle", "uprobe"},
                                      {"sys_enter_read,sys_exit_write", "tracepoint"},
                                      {"func:vfs_read,func:vfs_write", "fentry"}}) {
    const auto it = model::explain(breakdown, {}, target);
    EXPECT_EQ(it.finding, Finding::kSlow) << target.name;
    EXPECT_EQ(it.tail.count, 20);
    EXPECT_FALSE(it.humps.back().is_idle());
    EXPECT_EQ(model::explain(breakdown, {.idle = model::IdleRule::kDrop}, target).set_aside.count,
              20);
  }
}

TEST(Idle, CanBeAllThereIs) {
  EXPECT_EQ(verdict_on({{200, kMs, pipe_wait()}}, {.idle = model::IdleRule::kDrop}),
            "Every call was idle.");
}

TEST(Idle, DoesNotExcuseAWaitForACpuAfterIt) {
  auto breakdown = *row_of({{980, kUs}, {20, 5 * kMs, pipe_wait()}}).breakdown;
  auto& queued_ns =
      breakdown.cells.rbegin()->second.ns.at(static_cast<size_t>(Activity::kRunqueue));
  queued_ns = 60 * kMs;
  EXPECT_THAT(render::verdict(model::explain(breakdown, {}), "read"),
              HasSubstr("Another 38% is spent waiting for a CPU."));
  queued_ns = 110 * kMs;
  const auto it = model::explain(breakdown, {});
  EXPECT_EQ(it.finding, Finding::kSlow);
  EXPECT_EQ(it.cause(), Cause::kRunqueue);
  EXPECT_FALSE(it.humps.back().is_idle());
}

TEST(Idle, IsNotBlamedBesideARealCause) {
  const std::vector<Calls> calls = {{5000, 9 * kUs},
                                    {500, 194 * kUs, disk_wait(), "/mnt/slow/db"},
                                    {100, 900 * kMs, pipe_wait()}};
  EXPECT_EQ(explained(calls).set_aside.count, 100);
  EXPECT_THAT(verdict_on(calls), HasSubstr("/mnt/slow/db"));
  EXPECT_THAT(verdict_on(calls), Not(HasSubstr("pipe")));
}

TEST(Idle, NeitherItNorLargeReadsHideASlowFile) {
  const auto words = verdict_on({{.count = 5000, .ns = 9 * kUs, .bytes = 4096},
                                 {500, 194 * kUs, disk_wait(), "/mnt/slow/db", "reg", 4096},
                                 {.count = 80, .ns = 3 * kMs, .file = "/big", .bytes = 8 << 20},
                                 {20, 900 * kMs, pipe_wait()}});
  EXPECT_THAT(words, HasSubstr("simply larger"));
  EXPECT_THAT(words, HasSubstr("woken by the virtio0 interrupt; all of them read /mnt/slow/db."));
}

TEST(Idle, GoesByTheStackAndElseByTheFile) {
  const auto finding = [](const model::Wait& wait, const char* filetype) {
    return explained({{980, kUs}, {20, kMs, wait, {}, filetype}}).finding;
  };
  const auto asleep = [](const char* function) {
    return wait_in(Activity::kSleeping, {function}, {"task", "peer"});
  };
  EXPECT_EQ(finding(asleep("ep_poll"), "anon"), Finding::kIdle);
  EXPECT_EQ(finding(asleep("do_nanosleep"), "anon"), Finding::kIdle);
  EXPECT_EQ(finding(asleep("pipe_write"), "pipe"), Finding::kSlow);
  EXPECT_EQ(finding(asleep("futex_wait"), "anon"), Finding::kSlow);
  EXPECT_EQ(finding(asleep("p9_client_rpc"), "reg"), Finding::kSlow);
  EXPECT_EQ(finding({}, "socket"), Finding::kIdle);
  EXPECT_EQ(finding({}, "reg"), Finding::kSlow);
}

TEST(Humps, EachHasItsOwnCause) {
  const auto humps = explained({{400, 1500},
                                {500, 2 * kUs},
                                {60, 200 * kUs, disk_wait()},
                                {20, 260 * kUs, disk_wait()},
                                {20, 5 * kMs, cpu_wait()}})
                         .humps;
  ASSERT_EQ(humps.size(), 3);
  EXPECT_EQ(humps[0].count, 900);
  EXPECT_EQ(humps[1].count, 80);
  EXPECT_EQ(humps[1].causes_against({}).front(), Cause::kBlocked);
  EXPECT_EQ(humps[2].causes_against({}).front(), Cause::kRunqueue);
}

TEST(Humps, ASlopeIsOneHump) {
  std::vector<Calls> calls;
  for (uint64_t ns = kUs, count = 4000; count > 0; ns += ns / 5, count = count * 2 / 3) {
    calls.push_back({count, ns});
  }
  EXPECT_EQ(explained(calls).humps.size(), 1);
}

TEST(Humps, DoNotOverlapAndAreNotIdleWhereTheVerdictIs) {
  const auto it = explained({{900, kUs},
                             {30, 4 * kMs},
                             {30, 5 * kMs, disk_wait()},
                             {200, 5 * kMs, pipe_wait()},
                             {50, 900 * kMs, pipe_wait()}});
  ASSERT_EQ(it.humps.size(), 3);
  EXPECT_LE(it.humps[0].to_ns, it.humps[1].from_ns);
  EXPECT_LE(it.humps[1].to_ns, it.humps[2].from_ns);
  EXPECT_EQ(it.humps[1].count, 60);
  EXPECT_FALSE(it.humps[1].is_idle());
  EXPECT_TRUE(it.humps[2].is_idle());
}

TEST(Merging, IsExactAndCountsCallsWithoutABreakdown) {
  auto sum = row_of({{.count = 90, .ns = kUs, .misses = 2}, {5, kMs, disk_wait()}});
  sum.merge(row_of({{10, kUs}, {5, kMs, disk_wait()}}));
  model::Row plain;
  plain.latency.record(kUs, 7);
  sum.merge(plain);
  const auto it = model::explain(*sum.breakdown, {});
  EXPECT_EQ(it.all.total_ns(), 100 * kUs + 10 * kMs);
  EXPECT_EQ(it.tail.waits.at(disk_wait()), 10 * (kMs - kUs));
  EXPECT_EQ(it.unexplained, 7);
  EXPECT_FALSE(it.typical.counters.at("cache-misses").value());
}

}  // namespace
}  // namespace readlat::test
