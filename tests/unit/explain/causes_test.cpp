// What a verdict names past the first waker, and what it leaves alone.
#include <gmock/gmock.h>

#include "cells.h"
#include "model/explain/tree.h"
#include "render/text/latency.h"
#include "render/words/next_command.h"
#include "render/words/verdict.h"

namespace readlat::test {
namespace {

using model::Activity;
using model::WaitKind;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;
using Names = std::vector<std::string>;

model::Target handler() {
  return {"./app:handle", "uprobe"};
}

std::string told(const std::vector<Calls>& calls, const model::Target& target = handler()) {
  const auto report = report_of(calls, target);
  return render::verdict(model::explain_targets(report).at(0));
}

testing::Matcher<std::string> says(const std::string& words) {
  return testing::HasSubstr(words);
}

model::Wait futex_in(const Names& user, const model::Waker& waker = {"task", "worker"}) {
  return wait_in(Activity::kSleeping, {"futex_wait_queue", "futex_wait", "do_futex"}, waker, user);
}

model::Wait held_lock(const std::string& name, const std::string& function, int64_t waker = 11) {
  auto wait = futex_in({"__lll_lock_wait", "pthread_mutex_lock", "update", "handle", "main"},
                       {"task", "worker", 7, waker});
  wait.lock = name;
  wait.holder = {{"task", "flusher", 7, 9},
                 {"try_to_wake_up", "futex_wake", "libc.so.6+0x8612", "pthread_mutex_unlock",
                  function, "maintain", "start_thread"},
                 2};
  return wait;
}

Calls computing(uint64_t count, uint64_t ns, const std::map<Names, uint64_t>& stacks) {
  Calls calls{.count = count, .ns = ns};
  for (const auto& [frames, number] : stacks) calls.samples[{frames}] = number;
  return calls;
}

std::vector<Calls> slow_helper(uint64_t samples) {
  return {computing(980, kMs, {{{"checksum", "handle", "main"}, 490}}),
          computing(20, 21 * kMs, {{{"rebuild", "lookup", "handle", "main"}, samples}})};
}

Calls having(uint64_t count, uint64_t ns, const std::vector<model::NamedValue>& values) {
  return {.count = count, .ns = ns, .values = values};
}

std::vector<model::Standout> standouts_of(const std::vector<Calls>& calls) {
  return model::explain(*row_of(calls).breakdown, {}).standouts;
}

TEST(WaitKinds, OfFutexesGoByTheProgramsFrames) {
  const std::map<WaitKind, std::vector<Names>> stacks = {
      {WaitKind::kLock,
       {{"libc.so.6+0x1", "pthread_mutex_lock", "main"},
        {"__GI___lll_lock_wait", "__pthread_mutex_cond_lock", "pthread_cond_wait"},
        {"__timedwait_cp", "__pthread_rwlock_timedwrlock"},
        {"syscall", "std::sys::sync::mutex::futex::Mutex::lock_contended"},
        {"sem_wait", "PGSemaphoreLock", "LWLockAcquire"},
        {"pthread_cond_wait", "PlatformEvent::park", "ObjectMonitor::EnterI"},
        {"AbslInternalPerThreadSemWait", "absl::Mutex::Block", "absl::Mutex::LockSlowLoop"}}},
      {WaitKind::kCondition,
       {{"libc.so.6+0x1", "pthread_cond_timedwait", "pthread_mutex_lock"},
        {"sem_wait", "main"},
        {"__pthread_clockjoin_ex"},
        {"pthread_barrier_wait"},
        {"syscall", "std::thread::park"}}},
      {WaitKind::kOther, {{}, {"syscall", "main"}}}};
  for (const auto& [kind, all] : stacks) {
    for (const auto& frames : all)
      EXPECT_EQ(model::kind_of(futex_in(frames)), kind) << testing::PrintToString(frames);
  }
  const model::Waker timer{"interrupt", "timer"};
  EXPECT_EQ(model::kind_of(futex_in({"syscall"}, timer)), WaitKind::kTimer);
  EXPECT_EQ(model::kind_of(futex_in({"pthread_mutex_timedlock"}, timer)), WaitKind::kLock);
  EXPECT_EQ(model::kind_of(wait_in(Activity::kSleeping, {"locks_lock_inode_wait"}, {})),
            WaitKind::kLock);
  EXPECT_EQ(model::kind_of({.waker = {"go"}, .frames = {"runtime.gopark", "sync.(*Mutex).Lock"}}),
            WaitKind::kLock);
}

TEST(Code, IsNamedWithItsPathAndItsSamples) {
  EXPECT_EQ(
      told(slow_helper(210)),
      "The slowest 2.0% (20 calls, mean 21ms) spend 100% of their time on the CPU, and 100% of "
      "the difference from typical calls is in rebuild. The path is handle > lookup > rebuild (210 "
      "samples).");
}

TEST(Code, IsNotNamedFromTooFewSamplesOrFromNone) {
  EXPECT_THAT(told(slow_helper(3)), EndsWith("on the CPU (3 samples, too few to say where)."));
  EXPECT_THAT(told({{980, kMs}, {20, 21 * kMs}}), EndsWith("of their time on the CPU."));
}

TEST(Code, IsNotBlamedWithoutATail) {
  EXPECT_THAT(told({slow_helper(0).front()}), testing::Not(says("checksum")));
}

TEST(Waits, NameTheFunctionThePeerAndTheWakerOfWhatGrew) {
  const auto ask = [](const char* function, const char* peer, const model::Waker& waker) {
    auto wait = wait_in(Activity::kSleeping, {"sk_wait_data"}, waker, {"recv", function, "handle"});
    wait.peer = peer;
    return wait;
  };
  const auto cache = ask("ask_cache", "127.0.0.1:6379", {"task", "cache", 3, 3});
  auto report = report_of({{980, 10 * kMs, cache}, {20, 50 * kMs, cache}}, handler());
  report.rows.begin()->second.breakdown->cells.rbegin()->second.waits = {
      {cache, 200 * kMs},
      {ask("ask_backend", "127.0.0.1:5432", {"task", "db", 5, 6}), 400 * kMs},
      {ask("ask_backend", "127.0.0.1:5432", {"task", "db", 5, 7}), 400 * kMs}};
  EXPECT_THAT(render::verdict(model::explain_targets(report).at(0)),
              EndsWith("spend 80% of their time in ask_backend, blocked in sk_wait_data on "
                       "127.0.0.1:5432, woken by db (pid 5)."));
}

TEST(MergedRuns, ARowWithoutABreakdownCountsAsNotExplained) {
  auto report = report_of({{100, kMs}}, handler());
  auto id = report.rows.begin()->first;
  id.key = {std::string("plain")};
  const auto calls = report.rows.begin()->second.latency;
  report.rows[id].latency = calls;
  const auto target = model::explain_targets(report).at(0);
  EXPECT_EQ(target.explanation.unexplained, 100);
  EXPECT_EQ(target.latency.count(), 200);
}

TEST(Locks, AreBilledToTheHolderAndNotToTheWakers) {
  EXPECT_THAT(told({{980, kUs},
                    {10, 20 * kMs, held_lock("table_lock", "flush", 11)},
                    {10, 20 * kMs, held_lock("table_lock", "flush", 12)}}),
              EndsWith("in update, blocked on the lock table_lock. It was held by flusher (pid 7, "
                       "tid 9) in flush."));
}

TEST(Locks, OfTheKernelAreHeldInAKernelFunction) {
  auto wait = wait_in(Activity::kBlocked, {"rwsem_down_write_slowpath", "do_unlinkat"}, {});
  wait.lock = "0xffff0001";
  wait.holder = {{"task", "mv", 4, 4},
                 {"bpf_prog_1", "try_to_wake_up", "rwsem_wake.isra.0", "up_write", "do_renameat2",
                  "rename", "main"},
                 5};
  EXPECT_THAT(
      told({{980, kUs}, {20, kMs, wait}}),
      says("the lock 0xffff0001 in do_unlinkat. It was held by mv (pid 4) in do_renameat2."));
}

TEST(Locks, AreRankedInTheEvidenceWithTheHoldersStack) {
  const auto text = render::latency_text(report_of({{980, kUs},
                                                    {5, 20 * kMs, held_lock("a_lock", "count")},
                                                    {15, 20 * kMs, held_lock("b_lock", "flush")}},
                                                   handler()),
                                         {});
  EXPECT_THAT(text, ContainsRegex("b_lock +300ms +75% +flusher .pid 7, tid 9. in flush\na_lock"));
  EXPECT_THAT(text, says("holder  libc.so.6+0x8612 < pthread_mutex_unlock < flush < maintain"));
}

TEST(Locks, ThatAreHotButHarmlessAreNotNamed) {
  EXPECT_THAT(told({{800, kUs},
                    {190, 150 * kUs, held_lock("stats_lock", "count")},
                    {10, 20 * kMs, held_lock("table_lock", "flush")}}),
              testing::AllOf(says("table_lock"), testing::Not(says("stats_lock"))));
}

TEST(Locks, KeepTheVerdictFromAPoolsTimeouts) {
  const auto words =
      told({{20'000, 3 * kUs},
            {5000, 20 * kMs, futex_in({"pthread_cond_timedwait"}, {"interrupt", "timer"})},
            {900, 100 * kMs, futex_in({"syscall"}, {"interrupt", "timer"})},
            {10, 20 * kMs, held_lock("table_lock", "flush")}},
           {"futex", "tracepoint"});
  EXPECT_THAT(words, says("of those not idle (10 calls, mean 20ms)"));
  EXPECT_THAT(words, says("the lock table_lock. It was held by flusher"));
}

TEST(Cgroups, AreNamedForQuotasNeighboursReclaimAndDirtyPages) {
  const auto in = [](model::Wait wait, const model::Cgroup& cgroup) {
    wait.cgroup = cgroup;
    return told({{980, kUs}, {20, 50 * kMs, wait}});
  };
  EXPECT_THAT(in({Activity::kRunqueue, {"quota", "quota"}}, {"/docker/1", "web"}),
              EndsWith("throttled by the CPU quota of container web."));
  EXPECT_THAT(in(cpu_wait(), {"/batch"}), EndsWith("a CPU held by hog of cgroup /batch."));
  EXPECT_THAT(in(wait_in(Activity::kBlocked, {"__mem_cgroup_handle_over_high"}, {}), {"/db"}),
              EndsWith("blocked in memory reclaim for cgroup /db."));
  EXPECT_THAT(in(wait_in(Activity::kBlocked, {"balance_dirty_pages"}, {}), {"/db"}),
              EndsWith("the throttling of dirty pages for cgroup /db."));
  const model::Sample reclaim{
      {"shrink_node", "try_to_free_pages", "handle"}, 2, model::Cgroup{"/db"}};
  EXPECT_THAT(told({{980, kUs}, {.count = 20, .ns = 9 * kMs, .samples = {{reclaim, 90}}}}),
              says("on the CPU, mostly in memory reclaim for cgroup /db."));
}

TEST(Values, ThatSetTheTailApartAreNamedOnce) {
  const std::vector<Calls> calls = {
      having(980, kUs, {{"args.kind", "GET"}, {"args.flag", "1"}, {"ret", "0"}}),
      having(20, kMs, {{"args.kind", "SCAN"}, {"args.flag", "1"}, {"ret", "2"}})};
  EXPECT_THAT(told(calls),
              EndsWith("All of them have args.kind = SCAN, against 2.0% of all calls."));
  const auto found = standouts_of(calls);
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[1].name, "ret");
  EXPECT_THAT(render::latency_text(report_of(calls), {}), ContainsRegex("100% +2.0% +ret = 2\n"));
}

TEST(Values, AreEstimatedFromTheInspectedCalls) {
  auto quick = having(99'000, kUs, {{"arg0", "1"}});
  quick.seen = 200;
  EXPECT_THAT(told({quick, having(1000, kMs, {{"arg0", "7"}})}),
              EndsWith("All of them have arg0 = 7, against about 1.0% of all calls."));
}

TEST(Values, StandOutWithFewOfTheTailsCallsIfTheyHaveItsTime) {
  const auto found =
      standouts_of({having(9900, kUs, {{"arg0", "1"}}), having(90, 20 * kUs, {{"arg0", "1"}}),
                    having(10, 50 * kMs, {{"arg0", "7"}})});
  ASSERT_EQ(found.size(), 1);
  EXPECT_DOUBLE_EQ(found[0].tail_share, 0.1);
}

TEST(Values, DoNotStandOutByChanceOrByBeingCommon) {
  std::vector<Calls> by_chance = {having(7, kMs, {{"arg0", "other"}}),
                                  having(3, kMs, {{"arg0", "0"}})};
  for (int i = 0; i < 30; ++i) by_chance.push_back(having(33, kUs, {{"arg0", std::to_string(i)}}));
  by_chance.push_back(having(900, kUs, {{"arg0", "other"}}));
  EXPECT_THAT(standouts_of(by_chance), IsEmpty());
  EXPECT_THAT(standouts_of({having(980, kUs, {{"arg0", "1"}}), having(20, kMs, {{"arg0", "1"}})}),
              IsEmpty());
  // The quick calls may have had the same file.
  EXPECT_THAT(standouts_of({{980, kUs}, {20, kMs, disk_wait(), "/db"}}), IsEmpty());
  EXPECT_THAT(standouts_of({{980, 20 * kUs, {}, "/log"}, {20, kMs, disk_wait(), "/db"}}),
              testing::SizeIs(1));
}

Names advice(const std::vector<Calls>& calls, const render::Invocation& ran,
             const model::Target& target = handler()) {
  auto report = report_of(calls, target);
  report.info.seconds = 2;
  Names commands;
  for (const auto& each : render::suggestions(model::explain_targets(report).at(0), report, ran))
    commands.push_back(render::whole_command(each.next_run()));
  return commands;
}

TEST(Standouts, GiveTheirShareOfTheTimeWhereThatSaysMore) {
  const auto row =
      row_of({having(980, kUs, {{"arg0", "1"}}), having(12, 100 * kUs, {{"arg0", "1"}}),
              having(8, 20 * kMs, {{"arg0", "7"}})});
  EXPECT_THAT(render::verdict(model::explain(*row.breakdown, {}), "f"),
              testing::HasSubstr("40% of them, with 99% of their time, have arg0 = 7"));
}

TEST(Notes, OwnUpToTheInterruptsOfSamples) {
  auto report = report_of({computing(980, 2 * kUs, {{{"vfs_read"}, 7}}), {20, 30 * kUs}});
  const auto notes = [&report] {
    return render::verdict_notes(model::explain_targets(report).at(0), report);
  };
  EXPECT_THAT(notes(), IsEmpty());
  auto& tail = report.rows.begin()->second.breakdown->cells.rbegin()->second;
  std::swap(tail.ns.front(), tail.ns.back());
  EXPECT_THAT(notes(), ElementsAre(testing::StartsWith("Up to 7 of those interrupts may be")));
}

TEST(NextRun, FollowsTheValueTheHolderOrTheCode) {
  const render::Invocation ran{.targets = {"--func", "./app:handle"},
                               .filters = {"--where", "ret < 0"},
                               .details = {{"--by", "comm"}},
                               .command = {"./app", "a b"}};
  EXPECT_THAT(advice({having(980, kUs, {{"arg0", "1"}}), having(20, kMs, {{"arg0", "7"}})}, ran),
              ElementsAre("readlat --func ./app:handle --where 'ret < 0' --explain --by arg0 -- "
                          "./app 'a b'"));
  EXPECT_EQ(advice({{980, kUs}, {20, kMs, held_lock("lock", "flush")}}, ran).at(0),
            "readlat --func ./app:flush --explain -- ./app 'a b'");
  EXPECT_EQ(advice(slow_helper(200), ran).at(0),
            "readlat --func ./app:lookup --explain -- ./app 'a b'");
  EXPECT_THAT(advice({slow_helper(0).front()}, ran), IsEmpty());
}

TEST(NextRun, GetsMoreSamplesOrAnotherCut) {
  const render::Invocation live{
      .targets = {"--func", ":handle"}, .scope = {"--pid", "7"}, .details = {{"--duration", "2"}}};
  EXPECT_THAT(advice(slow_helper(5), live),
              ElementsAre("readlat --func :handle --explain --duration 20 --pid 7"));
  const render::Invocation saved{.files = {"my run.json"}};
  EXPECT_THAT(advice({{40, kUs}, {2, kMs}}, saved),
              ElementsAre("readlat report 'my run.json' --tail p90"));
  EXPECT_THAT(advice({{980, kUs}, {20, kMs, pipe_wait()}}, saved, {"read", "tracepoint"}),
              ElementsAre("readlat report 'my run.json' --idle drop"));
  EXPECT_THAT(advice({{40, kUs}, {2, kMs}}, {}), IsEmpty());
}

TEST(Code, HasTheShareThatTheTreeShows) {
  auto calls = slow_helper(200);
  calls[1].samples[{{"memcpy", "rebuild", "lookup", "handle", "main"}}] = 5;
  calls.push_back({5, 21 * kMs, cpu_wait()});
  EXPECT_THAT(told(calls), says("84% of the difference from typical calls is in rebuild."));
  EXPECT_THAT(render::latency_text(report_of(calls, handler()), {}),
              ContainsRegex(" 84% +205 +lookup > rebuild\n"));
}

TEST(Code, WithoutANameIsNeitherBlamedNorTraced) {
  const model::Target target{"vfs_read", "fentry"};
  for (const char* frame : {"[unknown]", "[no room]"}) {
    const std::vector<Calls> calls = {
        {980, kUs}, {.count = 20, .ns = 9 * kMs, .samples = {{{{frame}, 1}, 90}}}};
    EXPECT_THAT(told(calls, target), EndsWith("in stacks that could not be named (90 samples)."));
    EXPECT_THAT(advice(calls, {.targets = {"--func", "vfs_read"}}, target), IsEmpty());
    const auto it = model::explain(*row_of(calls).breakdown, {}, target);
    EXPECT_FALSE(model::hot_path(model::time_tree(it.tail, it.typical, target)));
  }
}

std::vector<Calls> file_locked_in(const Names& holder) {
  auto wait = wait_in(Activity::kSleeping, {"locks_lock_inode_wait"}, {},
                      {"flock", "set_lock", "lock_files", "handle", "main"});
  wait.lock = "/db.lock";
  wait.holder = {{"task", "compactor"}, holder};
  return {{980, kUs}, {20, kMs, wait}};
}

TEST(Locks, AreHeldAndWantedPastAHelperThatBothSidesUse) {
  EXPECT_THAT(told(file_locked_in({"flock", "set_lock", "rewrite_file", "maintain"})),
              EndsWith("in lock_files, blocked on the lock of /db.lock. It was held by compactor "
                       "in rewrite_file."));
  EXPECT_THAT(told(file_locked_in({"flock", "set_lock", "lock_files", "handle", "main"})),
              EndsWith("in set_lock, blocked on the lock of /db.lock. It was held by compactor in "
                       "set_lock."));
}

TEST(NextRun, DoesNotTraceAThreadsOutermostFunction) {
  const render::Invocation ran{.targets = {"--func", ":handle"}};
  for (const char* start : {"start_thread", "main", "libc.so.6+0x891f5"})
    EXPECT_THAT(advice(file_locked_in({"flock", "maintain", start}), ran), IsEmpty()) << start;
  EXPECT_THAT(advice(file_locked_in({"flock", "set_lock", "rewrite", "maintain", "main"}), ran),
              testing::Contains("readlat --func :rewrite --explain"));
}

TEST(Locks, HaveOneHolderForAllTheirStacks) {
  auto other = held_lock("a_lock", "flush");
  other.frames.back() = "serve";
  const auto text = render::latency_text(
      report_of({{980, kUs}, {12, 20 * kMs, held_lock("a_lock", "flush")}, {8, 20 * kMs, other}}),
      {});
  EXPECT_THAT(text, says("stack 1 of 2, with 60% of the time:\n"));
  EXPECT_THAT(text, ContainsRegex("serve\n +for all 2 stacks:\n +holder "));
}

}  // namespace
}  // namespace readlat::test
