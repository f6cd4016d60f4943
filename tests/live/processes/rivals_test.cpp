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

// The sleepers preempt the others, at times inside the program that sees a fork.
TEST(PreemptedGuest, NoForkIsLostInSilence) {
  const auto result =
      trace(words("--syscall getppid"), calls("cpu=0 thread=4 [ repeat=300 [ sleep=1 ] ] fork=4 [ "
                                              "repeat=100 [ fork [ getppid ] join ] ]"));
  if (result.total.count("getppid") != 400) {
    EXPECT_THAT(result.err, HasSubstr("probes that see new processes"));
  }
  EXPECT_GE(result.total.count("getppid"), 396u);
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

// Four CPUs queue for the lock of readlat's own ring, and each such wait is a span.
TEST(SpinlockGuest, WaitsForTheRingDoNotDeadlock) {
  const auto run = trace_details(
      words("--span contention_begin,contention_end --syscall getppid --by comm --slower-than 1ns "
            "--max-rate 1000000"),
      calls("name=busy thread=4 [ getppid=15000 ]"));
  EXPECT_EQ(run.total.count("getppid"), 60000u);
  EXPECT_GT(run.total.ledger.all_lost(), 0u) << "no CPU waited for the ring";
  EXPECT_EQ(run.total.ledger.in_flight, 0u);
}

// Signals to one process queue for one spinlock.
TEST(SpinlockGuest, WaitsAreTimedWithinTheirCalls) {
  const auto run = trace_details(
      words("--span contention_begin,contention_end --syscall * --comm busy --slower-than 1ns "
            "--max-rate 1000000"),
      calls("thread=4 [ name=busy signal=1500 name=done ]"));
  const Row& waits = run.total.row("contention_begin,contention_end");
  EXPECT_GT(waits.count, 0u);
  EXPECT_LE(waits.sum_ns, 4 * run.total.seconds * 1e9);
  EXPECT_EQ(run.total.count("tgkill"), 6000u);
}

}  // namespace
}  // namespace readlat::test
