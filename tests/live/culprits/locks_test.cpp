// Calls that wait for a lock: the lock has to be named, and the wait billed to its holder.

#include "blamed.h"

namespace readlat::test {
namespace {

/// Returns the holder's frames.
Names expect_held_by_compactor(const Blamed& run) {
  EXPECT_EQ(run.it.at("finding"), "slow") << run;
  EXPECT_THAT(run.verdict, HasSubstr("compactor")) << run;
  // A lock's time is spread over its wakers, so one stall of the machine can make a longer wait.
  const Json& waits = run.it.at("stacks");
  const auto held = std::find_if(waits.begin(), waits.end(),
                                 [](const Json& wait) { return wait.contains("holder"); });
  const Json holder = held == waits.end() ? Json::object() : held->at("holder");
  EXPECT_EQ(holder.value("name", Json()), "compactor") << run;
  EXPECT_EQ(holder.value("pid", Json()), run.own.at("culprit_pid")) << run;
  EXPECT_EQ(holder.value("tid", Json()), run.own.at("culprit_tid")) << run;
  return holder.value("frames", Names{});
}

void expect_lock_named(const Blamed& run) {
  EXPECT_THAT(run.verdict, HasSubstr(run.fact("lock"))) << run;
  EXPECT_THAT(run.verdict, Not(ContainsRegex("stats_lock|pool|\\.free"))) << run;
  EXPECT_EQ(run.it.at("locks").at(0).at("name"), run.fact("lock")) << run;
}

/// The parameter is the case.
using Mutex = testing::TestWithParam<std::string>;

TEST_P(Mutex, IsBilledToItsHolderAndNotToThoseWhoPassedItOn) {
  const auto run = blame_handle(GetParam());
  expect_lock_named(run);
  const Names frames = expect_held_by_compactor(run);
  EXPECT_THAT(frames, Contains("maintain")) << run;
  // A function that unlocks in a tail call has left the stack by then.
  const char* function = GetParam() == "tailcall" ? "compact_and_leave" : "compact_table";
  EXPECT_THAT(run.verdict, ContainsRegex(function)) << run;
  run.expect_share_of_cause(run.wait_share("/lock", run.fact("lock")));
  run.expect_share_of_cause(run.wait_share("/holder/tid", run.own.at("culprit_tid")));
  // Three of four waiters were woken by another waiter, and `waker` still says so.
  EXPECT_GT(run.wait_share("/waker/name", GetParam()), 0.2) << run;
}

const auto kMutexes = testing::Values("mutex", "tailcall", "heap");
INSTANTIATE_TEST_SUITE_P(Here, Mutex, kMutexes, kCaseName);
INSTANTIATE_TEST_SUITE_P(Guest, Mutex, kMutexes, kCaseName);

TEST(HarmlessMutex, IsNotBlamed) {
  blame_handle("no-mutex").expect_nothing_blamed();
}

TEST(HarmlessMutexGuest, IsNotBlamed) {
  blame_handle("no-mutex").expect_nothing_blamed();
}

TEST(Futex, APoolsTimeoutsDoNotTakeTheVerdict) {
  const auto run = blame(words("--syscall futex --explain"), "mutex", 2000);
  expect_lock_named(run);
  EXPECT_THAT(expect_held_by_compactor(run), Contains("compact_table")) << run;
  EXPECT_GT(run.it.at("idle_left_out"), 30) << run;
}

TEST(Futex, AConditionVariableIsNoLock) {
  const auto run = blame(words("--syscall futex --explain --idle keep"), "no-mutex");
  EXPECT_THAT(run.longest_wait().at("frames"), Contains("await_work")) << run;
  EXPECT_FALSE(run.longest_wait().contains("lock")) << run;
  EXPECT_FALSE(run.longest_wait().contains("holder")) << run;
  EXPECT_THAT(run.it.at("locks").dump(), Not(HasSubstr("pool_has_work")));
}

TEST(ByLock, HasARowForEachContendedLock) {
  for (const auto& target : {words("--syscall futex"), Argv{"--func", explain_handle().at(1)}}) {
    const auto traced = trace(target + words("--by lock"), culprits({"mutex"}));
    const std::string& name = traced.total.rows.at(0).target;
    const Counts counts = traced.total.counts_by(name, "lock");
    EXPECT_THAT(counts, Each(testing::Key(Not(HasSubstr("pool_has_work"))))) << traced;
    // The compactor holds its lock five times, and at least the thread that asked for it waits.
    const Row& table = traced.total.row(name, {{"lock", "table_lock"}});
    const Row& stats = traced.total.row(name, {{"lock", "stats_lock"}});
    EXPECT_GE(table.at_least(10 * kMillisecond), 5) << traced;
    EXPECT_GT(stats.count, table.count) << traced;
    EXPECT_LT(stats.p50_ns, table.p90_ns) << traced;
    EXPECT_THAT(Blamed(Inquiry(traced), "mutex").verdict, HasSubstr("table_lock"));
  }
}

using FileLock = testing::TestWithParam<std::string>;

TEST_P(FileLock, IsNamedByItsPath) {
  const auto run = blame_handle(GetParam());
  expect_lock_named(run);
  EXPECT_THAT(expect_held_by_compactor(run), Contains("rewrite_file")) << run;
  run.expect_share_of_cause(run.wait_share("/lock", run.fact("lock")));
}

INSTANTIATE_TEST_SUITE_P(Here, FileLock, testing::Values("flock", "fcntl"), kCaseName);
INSTANTIATE_TEST_SUITE_P(Guest, FileLock, testing::Values("flock", "fcntl"), kCaseName);

using KernelLock = testing::TestWithParam<std::string>;

TEST_P(KernelLock, HasAnAddressAndAHolder) {
  const auto run = blame_handle(GetParam());
  EXPECT_THAT(expect_held_by_compactor(run), Contains(HasSubstr("write"))) << run;
  const std::string lock = run.longest_wait().value("lock", "");
  EXPECT_THAT(lock, Not(IsEmpty())) << run;
  EXPECT_THAT(run.verdict, HasSubstr(lock));
  run.expect_share_of_cause(run.wait_share("/lock", lock));
}

INSTANTIATE_TEST_SUITE_P(Guest, KernelLock, testing::Values("rwsem", "kmutex"), kCaseName);

}  // namespace
}  // namespace readlat::test
