// Every call is counted once, under load and at the limits.
#include "base/cpus.h"
#include "base/file.h"
#include "ways.h"

namespace readlat::test {
namespace {

std::string pinned_reader(int cpu, uint64_t reads) {
  return "thread [ cpu=" + std::to_string(cpu) + " read=" + std::to_string(reads) + " ] ";
}

using Counting = EveryWay;

TEST_P(Counting, TwoPinnedThreads) {
  const uint64_t each = guest_series().empty() ? 1'000'000 : 20'000;
  const CpuList cpus = online_cpus();
  const auto result =
      trace(reads(), calls(pinned_reader(cpus.front(), each) + pinned_reader(cpus.back(), each)));
  expect_all_recorded(result, 2 * each);
}

TEST_P(Counting, TwoThreadsPreemptEachOther) {
  const uint64_t each = guest_series().empty() ? 500'000 : 10'000;
  const std::string reader = pinned_reader(online_cpus().front(), each);
  expect_all_recorded(trace(reads({"--by", "comm"}), calls(reader + reader)), 2 * each);
}

TEST_P(Counting, IntervalsAddUpAndThenShowSilence) {
  Process workload(calls("wait repeat=10 [ read=500 sleep=10 ] say=done wait"));
  Tracer tracer(reads({"-i", "10ms", "-p", std::to_string(workload.pid())}));
  workload.send("x");
  workload.await_out("done");
  // Counted in lines, since a loaded machine may not run readlat for a while.
  const auto lines = [&] { return std::ranges::count(tracer.await_out("\n"), '\n'); };
  for (const auto enough = lines() + 30; lines() < enough;) tracer.await_more();
  const auto result = tracer.stop();

  expect_all_recorded(result, 5000);
  const auto busy = std::ranges::count_if(
      result.intervals, [](const Report& interval) { return interval.ledger.recorded > 0; });
  EXPECT_GE(busy, 2);
  for (const auto& target : targets()) EXPECT_EQ(result.intervals.back().row(target).count, 0u);
  EXPECT_EQ(result.intervals.back().ledger.entered, 0u);
}

TEST_P(Counting, KeysPastTheLimitGoToOther) {
  // Each name comes twice, to show that no key is split between its row and the overflow without a
  // mark. A read that the machine holds up for a millisecond gets its key a late row.
  const auto result = trace(reads({"--by", "comm", "--max-keys", "8"}),
                            calls("repeat=2 [ repeat=30 [ numbered=key read=5 ] ]"));
  expect_all_recorded(result, 300);
  EXPECT_THAT(result.err, HasSubstr("--max-keys"));
  size_t named = 0;
  for (const auto& row : result.total.rows) {
    EXPECT_EQ(row.key.empty(), row.other);
    if (row.other) continue;
    named++;
    if (row.partial) {
      EXPECT_LE(row.count, 10u) << row.key.at("comm");
    } else {
      EXPECT_EQ(row.count, 10u) << row.key.at("comm");
    }
  }
  EXPECT_GE(named, 8u);
  EXPECT_LE(named, 8 * targets().size());
}

RUN_EVERY_WAY(Counting);

TEST(Limits, AThousandKeysFitByDefault) {
  const auto result = trace(by_syscall().options + Argv{"--by", "comm"},
                            calls("repeat=1000 [ numbered=key read=3 ]"));
  const Counts counts = result.total.counts_by("read", "comm");
  EXPECT_EQ(counts.size(), 1000u);
  EXPECT_THAT(counts, testing::Each(testing::Pair(testing::_, 3)));
  EXPECT_THAT(result.err, Not(HasSubstr("--max-keys")));
}

TEST(Limits, MaxKeysRaisesTheLimit) {
  const auto result = trace(by_syscall().options + Argv{"--by", "comm", "--max-keys", "3000"},
                            calls("repeat=3000 [ numbered=key read ]"));
  EXPECT_EQ(result.total.counts_by("read", "comm").size(), 3000u);
}

TEST(Limits, TenThousandThreadsInFlightFitByDefault) {
  const auto result =
      trace(by_syscall().options, calls("thread=9999 [ park ] parked=9999 read release"));
  EXPECT_EQ(result.total.count("read"), 10'000u) << result;
}

TEST(Limits, ThreadsPastTheLimitAreCountedAsLost) {
  const Argv options = by_syscall().options + Argv{"--max-threads", "4"};
  const Argv workload = calls("thread=500 [ park ] parked=500 release");
  const auto result = trace(options, workload);
  EXPECT_EQ(result.total.ledger.entered, 500u);
  EXPECT_EQ(result.total.count("read") + result.total.ledger.lost.at("no_room"), 500u);
  EXPECT_THAT(result.err, HasSubstr("--max-threads"));

  EXPECT_EQ(parse_trace(run(trace_command(options + Argv{"--strict"}, workload))).status, 1);
}

TEST(Limits, ALossThatIsHeavyInOneRowIsWarnedOf) {
  const Argv options = by_syscall().options + Argv{"--max-threads", "4", "--by", "comm,errno"};
  const Argv workload =
      calls("name=busy read=100000 thread=100 [ name=parked park ] parked=100 release");
  const auto result = trace(options, workload);
  const auto lost = std::to_string(result.total.ledger.lost.at("no_room"));
  const auto text = "read with comm parked lost " + lost + " of its 100 calls";
  EXPECT_THAT(result.err, ContainsRegex("warning: " + text + ".*--max-threads"));
  EXPECT_THAT(result.err, Not(HasSubstr("busy")));

  const TempDir folder;
  EXPECT_THAT(run_readlat({"report", folder.write("run.json", result.out)}).out, HasSubstr(text));
}

TEST(Limits, ExplainHasRoomForAsManyThreads) {
  const auto result = trace(by_syscall().options + Argv{"--explain"},
                            calls("thread=9999 [ park ] parked=9999 read release"));
  EXPECT_EQ(result.total.count("read"), 10'000u) << result.err;
}

TEST(Limits, ThreadsThatHaveEndedLeaveTheirRoom) {
  const auto result = trace(by_syscall().options + Argv{"--max-threads", "16", "--strict"},
                            calls("repeat=500 [ fork [ read=2 ] join ]"));
  EXPECT_EQ(result.total.count("read"), 1000u) << result;
}

using ManyThreads = BothBackends;

// 200 sleepers are more than the pool of a single kretprobe.
TEST_P(ManyThreads, AsleepInTheFunction) {
  const auto result =
      parse_trace(run(trace_command(functions({"vfs_read"}) + Argv{"--strict"},
                                    calls("thread=200 [ park ] parked=200 read=1000 release"))));
  const Ledger& ledger = result.total.ledger;
  EXPECT_EQ(ledger.recorded + ledger.all_lost(), 1200u) << result;
  EXPECT_EQ(ledger.in_flight, 0u);
  const bool runs_out = backend() == "kprobe" && !has_kprobe_sessions();
  EXPECT_EQ(ledger.in_flight_at_most, runs_out);
  if (runs_out) {
    EXPECT_EQ(ledger.lost.at("return_missed"), ledger.all_lost());
    EXPECT_THAT(result.err, ContainsRegex("warning.*percentiles"));
    EXPECT_THAT(result.err, HasSubstr("Without --backend"));
    EXPECT_EQ(result.status, 1);
  } else {
    EXPECT_EQ(ledger.recorded, 1200u);
    EXPECT_THAT(result.err, Not(HasSubstr("warning")));
    EXPECT_EQ(result.status, 0);
  }
}

// A table indexed by the low bits of the id has one place for all of these.
TEST_P(ManyThreads, WithTheSameLowBitsInTheirIds) {
  change_setting("/proc/sys/kernel/pid_max", "4194304");
  std::string script;
  Counts expected;
  for (int i = 1; i <= 4; i++) {
    const int tid = (i << 19) + 77;
    script += "last_id=" + std::to_string(tid - 1) + " thread [ read=" + std::to_string(i) +
              " park ] parked=" + std::to_string(i) + " sleep=100 ";
    expected[std::to_string(tid)] = i + 1;
  }
  const auto result = trace(functions({"vfs_read"}) + Argv{"--by", "tid"},
                            calls(script + "release join last_id=5000"));
  ASSERT_EQ(result.total.counts_by("vfs_read", "tid"), expected) << result;
  for (const auto& [tid, count] : expected) {
    const uint64_t sleeps = 6 - count;
    EXPECT_GE(result.total.row("vfs_read", {{"tid", tid}}).max_ns, sleeps * 100 * kMillisecond);
  }
}

RUN_DEFAULT_AND_KPROBES(ManyThreads);

using Dd = BothBackends;

TEST_P(Dd, EveryReadIsAccountedFor) {
  const auto result = trace(functions({"vfs_read"}) + Argv{"--by", "comm"},
                            {"dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=100000"});
  const Row& row = result.total.row("vfs_read", {{"comm", "dd"}});
  // The dynamic loader reads a few times too.
  EXPECT_GE(row.count, 100'000u);
  EXPECT_LE(row.count, 100'010u);
  EXPECT_EQ(row.backend, GetParam());
  EXPECT_EQ(row.substitute_for, std::nullopt);
  EXPECT_EQ(result.total.ledger.entered, row.count);
  EXPECT_EQ(result.total.ledger.unmatched_returns, 0u);
  EXPECT_EQ(result.total.ledger.kernel_missed.value_or(0), 0u);
}

RUN_BOTH_BACKENDS(Dd);

}  // namespace
}  // namespace readlat::test
