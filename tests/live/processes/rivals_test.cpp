// Counts stay right beside other threads on the CPU, other tracers, and contended locks.
#include "processes.h"

namespace readlat::test {
namespace {

TEST(PreemptedGuest, EachUserCallIsInItsOwnRow) {
  for (const char* returns : {"trampoline", "instructions"}) {
    const auto result =
        trace(words("--strict --func :outer --func :leaf --by comm --returns") + Argv{returns},
              calls("thread=8 [ numbered=worker outer=1500 ]"));
    Counts expected;
    for (int i = 0; i < 8; ++i) expected["worker" + std::to_string(i)] = 1500;
    EXPECT_EQ(result.total.counts_by(":outer", "comm"), expected) << returns;
    EXPECT_EQ(result.total.counts_by(":leaf", "comm"), expected) << returns;
  }
}

void expect_two_tracers_agree(const std::string& first_way, const std::string& second_way) {
  Ready workload("say=ready wait thread=2 [ outer=500 ]");
  const Argv options = words("--func :outer --func :leaf -p " + id_of(workload) + " --returns");
  Tracer first(options + Argv{first_way}), second(options + Argv{second_way});
  EXPECT_EQ(workload.finish().status, 0);
  for (auto* tracer : {&first, &second}) {
    const auto result = parse_trace(tracer->finish());
    EXPECT_EQ(result.total.count(":outer"), 1000u) << first_way << ", " << second_way;
    EXPECT_EQ(result.total.count(":leaf"), 1000u) << first_way << ", " << second_way;
    EXPECT_EQ(result.total.ledger.entered, 2000u);
  }
}

TEST(TwoTracers, OfOneUserFunction) {
  for (const char* first : {"trampoline", "instructions"}) {
    for (const char* second : {"trampoline", "instructions"})
      expect_two_tracers_agree(first, second);
  }
}

TEST(TwoTracersGuest, OfOneUserFunction) {
  expect_two_tracers_agree("trampoline", "instructions");
}

TEST(TwoTracersGuest, OfOneKernelFunction) {
  Ready workload("say=ready wait read=300");
  const Argv options = words("--func vfs_read -p " + id_of(workload) + " --backend");
  Tracer first(options + Argv{"fentry"}), second(options + Argv{"kprobe"});
  workload.finish();
  EXPECT_EQ(parse_trace(first.finish()).total.count("vfs_read"), 300u);
  EXPECT_EQ(parse_trace(second.finish()).total.count("vfs_read"), 300u);
}

TEST(Intervals, BalanceUnderLoad) {
  // trace() checks each of them.
  const auto result =
      trace(words("--syscall read --by comm -i 5ms"),
            calls("thread [ park ] thread=3 [ numbered=busy read=300000 ] sleep=100 release"));
  EXPECT_EQ(result.total.count("read"), 900001u);
  EXPECT_TRUE(std::ranges::any_of(result.intervals,
                                  [](const Report& one) { return one.ledger.carried_over > 0; }));
}

/// Lock waits and `syscall`, each of which goes through readlat's ring.
Report trace_lock_waits(const std::string& syscall, const std::string& script) {
  const Argv options = words(
      "--span contention_begin,contention_end --slower-than 1ns "
      "--max-rate 1000000 --comm busy --syscall " +
      syscall);
  // Only the total is read: the single calls would take long here.
  const TempDir folder;
  const auto result = run(trace_command(options + Argv{"-o", folder / "run"}, calls(script)));
  EXPECT_EQ(result.status, 0) << result;
  return parse_trace(run({"tail", "-n", "1", folder / "run"})).total;
}

// Four CPUs queue for the lock of that ring. Such a wait is lost, and chance decides when one
// comes.
TEST(SpinlockGuest, WaitsForTheRingDoNotDeadlock) {
  uint64_t waits = 0;
  for (int round = 0; round < 10 && waits == 0; ++round) {
    const auto total = trace_lock_waits("getppid", "thread=4 [ name=busy getppid=3000 name=done ]");
    EXPECT_EQ(total.count("getppid"), 12000u);
    EXPECT_EQ(total.ledger.in_flight, 0u);
    waits = total.ledger.all_lost();
  }
  EXPECT_GT(waits, 0u) << "no CPU waited for the ring";
}

// Signals within one process queue for one spinlock.
TEST(SpinlockGuest, OtherWaitsAreTimed) {
  uint64_t waits = 0;
  for (int round = 0; round < 10 && waits == 0; ++round) {
    const auto total = trace_lock_waits("tgkill", "thread=4 [ name=busy signal=500 name=done ]");
    EXPECT_EQ(total.count("tgkill"), 2000u);
    EXPECT_EQ(total.ledger.in_flight, 0u);
    waits = total.count("contention_begin,contention_end");
  }
  EXPECT_GT(waits, 0u);
}

}  // namespace
}  // namespace readlat::test
