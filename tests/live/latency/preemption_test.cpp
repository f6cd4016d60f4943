// Kernels on which a task can be preempted in a probe, with more threads than CPUs.
#include "base/file.h"
#include "support/json.h"
#include "ways.h"

namespace readlat::test {
namespace {

class PreemptibleGuest : public testing::Test {
 protected:
  void SetUp() override {
    const std::string modes = read_file(kSetting);
    const size_t start = modes.find('(') + 1;  // The one in use is in brackets.
    before_ = modes.substr(start, modes.find(')') - start);
    change_setting(kSetting, "full");
  }
  void TearDown() override { change_setting(kSetting, before_); }

  static void expect_nothing_lost(const Trace& result) {
    EXPECT_EQ(result.total.ledger.all_lost(), 0u) << result.err;
    EXPECT_THAT(result.err, Not(HasSubstr("warning")));
  }

 private:
  static constexpr const char* kSetting = "/sys/kernel/debug/sched/preempt";
  std::string before_;
};

constexpr const char* kParanoia = "/proc/sys/kernel/perf_event_paranoid";
constexpr const char* kCrowd = "cpu=0 thread=8 [ name=busy read=2500 ] ";
constexpr const char* kSleepers = "thread=300 [ name=sleeper park ] parked=300 ";

TEST_F(PreemptibleGuest, ACrowdOnOneCpuIsCountedExactly) {
  const auto result = trace({"--func", "vfs_read", "--syscall", "read", "--strict"}, calls(kCrowd));
  EXPECT_EQ(result.total.count("vfs_read"), 20'000u) << result;
  EXPECT_EQ(result.total.count("read"), 20'000u) << result;
  EXPECT_EQ(result.total.ledger.unmatched_returns, 0u);
  expect_nothing_lost(result);
}

TEST_F(PreemptibleGuest, HundredsOfSleepersAreCountedExactly) {
  // Only a session is exact with both at once. Elsewhere the sleepers hold all the kretprobes, and
  // the busy thread's calls are ended by the spare return.
  const std::string others = has_kprobe_sessions() ? kCrowd : "name=busy read=20000 ";
  const auto result = trace({"--func", "vfs_read", "--by", "comm"},
                            calls(kSleepers + others + "sleep=100 release"));
  EXPECT_EQ(result.total.row("vfs_read", {{"comm", "busy"}}).count, 20'000u);
  const Row& sleepers = result.total.row("vfs_read", {{"comm", "sleeper"}});
  EXPECT_GE(sleepers.min_ns, 100 * kMillisecond);
  // They wake at once and preempt each other, and so may miss the spare return too.
  EXPECT_EQ(sleepers.count + result.total.ledger.all_lost(), 300u);
  if (has_kprobe_sessions()) expect_nothing_lost(result);
}

// With --max-threads 2, the pool of 6.12 has only four return probes.
TEST_F(PreemptibleGuest, SleepersThatAreFilteredOutCostNoCall) {
  const auto result = trace({"--func", "vfs_read", "--comm", "busy", "--max-threads", "2"},
                            calls(kSleepers + std::string("name=busy read=1000 release")));
  EXPECT_EQ(result.total.count("vfs_read"), 1000u) << result;
  expect_nothing_lost(result);
}

TEST_F(PreemptibleGuest, SpansAreExact) {
  // The threads have that name for their reads, and for the one call that takes it away again.
  const auto result = trace({"--span", "sys_enter,sys_exit", "--comm", "busy", "--strict"},
                            calls("cpu=0 thread=8 [ name=busy read=2500 name=done ]"));
  EXPECT_EQ(result.total.count("sys_enter,sys_exit"), 20'008u) << result;
  expect_nothing_lost(result);
}

// Without perf events they take relays, which a crowd of no more than their copies cannot block.
// The main thread is one of the crowd.
TEST_F(PreemptibleGuest, SpansAndSystemCallsAreExactWithoutPerf) {
  const std::string before = read_setting(kParanoia).value_or("");
  change_setting(kParanoia, "3");
  const Result result =
      run(Argv{"setpriv", "--inh-caps=-all", "--bounding-set=-sys_admin"} +
          trace_command({"--span", "sys_enter,sys_exit", "--syscall", "read", "--comm", "busy"},
                        calls("cpu=0 thread=3 [ name=busy read=2500 name=done ]")));
  change_setting(kParanoia, before);
  const Trace traced = parse_trace(result);
  EXPECT_EQ(traced.total.count("read"), 7'500u) << result.err;
  EXPECT_EQ(traced.total.count("sys_enter,sys_exit"), 7'503u);
  EXPECT_EQ(traced.total.ledger.kernel_missed, 0u);
  expect_nothing_lost(traced);
}

TEST_F(PreemptibleGuest, ExplainHasEveryCall) {
  const auto result =
      trace({"--func", "vfs_read", "--explain", "--strict"}, calls("cpu=0 thread=8 [ read=1000 ]"));
  EXPECT_EQ(result.total.count("vfs_read"), 8000u) << result.err;
  const auto explained = json_lines(result.out).back().at("rows").at(0).at("explain");
  EXPECT_EQ(explained.at("unexplained"), 0);
  expect_nothing_lost(result);
}

// The sleepers preempt the others, at times inside the program that sees a fork.
TEST_F(PreemptibleGuest, NoChildIsLost) {
  const auto result = trace({"--syscall", "getppid", "--strict"},
                            calls("cpu=0 thread=4 [ repeat=300 [ sleep=1 ] ] "
                                  "fork=4 [ repeat=50 [ fork [ getppid ] join ] ]"));
  EXPECT_EQ(result.total.count("getppid"), 200u) << result;
}

TEST_F(PreemptibleGuest, DiskRequestsAreExact) {
  // The jobs read different blocks, and none next to another, so that no two are merged.
  const auto result = trace(
      {"--disk", "--device", "vda", "--by", "op", "--strict"},
      {"taskset", "-c", "0", "fio", "--thread", "--name=job", "--numjobs=8", "--direct=1",
       "--readonly", "--filename=/dev/vda", "--ioengine=libaio", "--iodepth=4", "--rw=read:12k",
       "--size=16m", "--offset_increment=16m", "--number_ios=250", "--disk_util=0", "--minimal"});
  EXPECT_EQ(result.total.counts_by("disk", "op"), (Counts{{"read", 2000}})) << result.err;
  expect_nothing_lost(result);
}

// The kernel skips many of the timed thread's returns and entries. A sample of two of its calls
// would hold at least one pause between them.
TEST_F(PreemptibleGuest, FentryMakesNoSampleOfTwoCallsAndSaysWhatItLost) {
  const auto result = trace({"--func", "vfs_read", "--backend", "fentry", "--by", "comm"},
                            calls("cpu=0 thread=3 [ name=busy read=30000 ] "
                                  "name=timed repeat=300 [ read_timed sleep=5 ] longest=longest"));
  const Row& timed = result.total.row("vfs_read", {{"comm", "timed"}});
  EXPECT_LE(timed.max_ns, std::stoull(said(result.err, "longest")));
  const uint64_t unseen = 90'300 - result.total.ledger.entered;
  ASSERT_GT(unseen, 1000u) << "the kernel skipped too few calls for a warning" << result.err;
  EXPECT_GE(result.total.ledger.kernel_missed.value_or(0), unseen);
  EXPECT_THAT(result.err, ContainsRegex("warning.*Without --backend"));
}

}  // namespace
}  // namespace readlat::test
