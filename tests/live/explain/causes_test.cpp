// Every 50th call is slow for a planted reason. The verdict has to name it, and the split has to
// agree with the workload's own clocks.

#include <algorithm>
#include <optional>
#include <set>

#include "explained.h"

namespace readlat::test {
namespace {

using testing::ContainsRegex;

/// What is timed: "syscall", "uprobe", or a backend for kernel functions.
class Planted : public testing::TestWithParam<std::string> {
 protected:
  /// Starting is slow in a guest, so one run there serves all the causes of `together`.
  static Explained planted(const std::string& cause,
                           const Argv& together = {"pipe", "hog", "faults", "larger", "flat"}) {
    const std::string& way = GetParam();
    const bool locks = cause == "mutex";
    if (way == "uprobe") return explain_planted({"--func", workload("planted") + ":handle"}, cause);
    // The waits for a pipe would be left out as idle once the machine had held up three calls.
    const Argv options =
        Argv{"--idle", "keep"} +
        (way == "syscall" ? Argv{"--syscall", locks ? "futex" : "read"}
                          : Argv{"--func", locks ? "futex_wait" : "vfs_read", "--backend", way});
    if (locks || way == "syscall") return explain_planted(options, cause);
    static std::map<Argv, Trace> runs;
    const Argv key = options + together;
    if (!runs.contains(key)) runs.emplace(key, trace_planted(options, together));
    return Explained(runs.at(key), cause);
  }

  static std::string long_computation() { return GetParam() == "uprobe" ? "compute" : "larger"; }
};

/// The verdicts on calls that never sleep, which one stall of the machine can rightly change.
/// Outside a guest these tests repeat a disturbed run, and skip if every run is disturbed. Their
/// guest has a clock that counts instructions, so nothing disturbs it.
class BusyVerdict : public Planted {
 protected:
  static constexpr const char* kTooNoisy = "the machine disturbed every run of the workload";

  template <class Quiet>
  static std::optional<Explained> quiet_run(const std::string& cause, Quiet quiet) {
    constexpr int kMaxRuns = 10;
    for (int runs = 0; runs < kMaxRuns; ++runs) {
      auto run = planted(cause, {"faults", "larger", "flat"});
      if (quiet(run)) return run;
    }
    return std::nullopt;
  }
};

double median_ns(const Explained& run) {
  return run.own.at(run.own.size() / 2).latency_ns;
}

/// A tenth of the latency, and what the workload's clocks hold beyond the call: the probes, and
/// the way into the kernel and back.
double tolerance(const Explained& run) {
  const double outside = median_ns(run) - run.it.at("typical").at("mean_ns").get<double>();
  return run.own_tail().latency_ns / 10 + std::max(outside, 0.0);
}

/// On a quiet machine the planted calls are all alike. On another, the truth is among them.
template <class Figure>
void expect_as_planted(const Explained& run, const char* name, double ns, Figure figure) {
  std::vector<double> figures;
  for (const auto& call : run.own) {
    if (call.slow) figures.push_back(std::invoke(figure, call));
  }
  const double share = std::min(static_cast<double>(figures.size()) / run.tail("count"), 1.0);
  EXPECT_GE(ns, share * std::ranges::min(figures) - tolerance(run)) << name << ' ' << run;
  EXPECT_LE(ns, std::ranges::max(figures) + tolerance(run)) << name << ' ' << run;
}

/// For calls that a helper wakes: what is neither sleep nor work is the wait for a CPU.
void expect_split_of_woken(const Explained& run) {
  expect_as_planted(run, "latency", run.tail("mean_ns"), &OwnTiming::latency_ns);
  expect_as_planted(run, "blocked", run.tail("blocked_ns"), &OwnTiming::asleep_ns);
  expect_as_planted(run, "runqueue", run.tail("runqueue_ns"), [](const OwnTiming& call) {
    return call.latency_ns - call.asleep_ns - call.cpu_ns;
  });
  expect_as_planted(run, "CPU", run.tail("on_cpu_ns") + run.tail("irq_ns"), &OwnTiming::cpu_ns);
  // That time is far below the tolerance, but no call sleeps without running first.
  EXPECT_GT(run.tail("on_cpu_ns"), 0) << run;
}

/// For calls that never sleep. A virtual machine can stand still between the workload's clock and
/// the probe's, which lengthens a few of the workload's calls, so the lower bound is its next ones.
void expect_split_of_busy(const Explained& run) {
  const auto own = run.own_tail();
  const auto count = static_cast<size_t>(run.tail("count"));
  double least_ns = run.own.at(std::min(2 * count + 4, run.own.size() - 1)).cpu_ns;
  for (const auto& call : run.own) {
    if (call.slow && count <= run.own.size() / 50) least_ns = call.cpu_ns;
  }
  EXPECT_EQ(run.tail("blocked_ns"), 0) << run;
  EXPECT_LE(run.tail("mean_ns"), own.latency_ns * 1.001) << run;
  const double cpu_ns = run.tail("on_cpu_ns") + run.tail("irq_ns");
  EXPECT_GE(cpu_ns, least_ns - tolerance(run)) << run;
  // A long stall makes that tolerance larger than the work. No stall lowers this bound.
  EXPECT_GT(cpu_ns, std::ranges::min(run.own, {}, &OwnTiming::cpu_ns).cpu_ns / 4) << run;
}

/// Whether the slowest calls are the planted ones, and none of those was held up for long.
bool undisturbed(const Explained& run) {
  const auto planted = run.own.size() / 50;
  return std::all_of(run.own.begin(), run.own.begin() + static_cast<ptrdiff_t>(planted),
                     [](const OwnTiming& call) { return call.slow; }) &&
         run.own.front().latency_ns < 1.7 * run.own.at(planted - 1).latency_ns;
}

TEST_P(Planted, LateWriter) {
  const auto run = planted("pipe");
  EXPECT_EQ(run.it.at("cause"), "blocked") << run;
  EXPECT_EQ(run.it.at("finding"), "slow") << run;
  EXPECT_THAT(run.verdict, HasSubstr("producer"));
  EXPECT_THAT(run.top_frames(), HasSubstr("pipe_read "));
  EXPECT_EQ(run.tail("uninterruptible_ns"), 0);
  EXPECT_GE(run.tail("context_switches"), 0.5);
  EXPECT_THAT(run.top_frames(), HasSubstr("vfs_read "));
  EXPECT_THAT(run.top_frames(), HasSubstr("handle "));
  expect_split_of_woken(run);
}

TEST_P(Planted, ContendedMutex) {
  const auto run = planted("mutex");
  EXPECT_EQ(run.it.at("cause"), "blocked") << run;
  EXPECT_EQ(run.it.at("finding"), "slow") << run;
  EXPECT_THAT(run.verdict, HasSubstr("by holder"));
  EXPECT_EQ(run.it.at("stacks").at(0).at("holder").at("name"), "holder") << run;
  EXPECT_THAT(run.top_frames(), HasSubstr("mutex_lock"));
  expect_split_of_woken(run);
}

TEST_P(Planted, HogOnTheSameCpu) {
  const auto run = planted("hog");
  EXPECT_EQ(run.it.at("cause"), "runqueue") << run;
  EXPECT_THAT(run.verdict,
              ContainsRegex("waiting for a CPU(, mostly)? held by (the real-time task )?hog"));
  expect_split_of_woken(run);
}

TEST_P(Planted, PageFaults) {
  const auto run = planted("faults");
  expect_split_of_busy(run);
  uint64_t faults = 0;
  for (const auto& cell : run.it.at("cells")) faults += cell.at("page_faults").get<uint64_t>();
  double own_faults = 0;
  for (const auto& call : run.own) own_faults += call.faults;
  EXPECT_NEAR(static_cast<double>(faults), own_faults, own_faults / 100);
}

TEST_P(Planted, LongComputation) {
  expect_split_of_busy(planted(long_computation()));
}

TEST_P(Planted, CallsThatAreAllAlike) {
  expect_split_of_busy(planted("flat"));
}

/// How many times as long as a typical call the workload's slowest calls took.
double times_typical(const Explained& run) {
  return run.own_tail().latency_ns / run.it.at("typical").at("mean_ns").get<double>();
}

TEST_P(BusyVerdict, PageFaults) {
  const auto run = quiet_run("faults", undisturbed);
  if (!run) GTEST_SKIP() << kTooNoisy;
  EXPECT_NEAR(run->tail("mean_ns"), run->own_tail().latency_ns, tolerance(*run)) << *run;
  EXPECT_THAT(run->verdict, ContainsRegex("on the CPU, with [0-9]+ page faults each"));
}

TEST_P(BusyVerdict, LongComputation) {
  // The large reads ask for 256 times the bytes, and may take up to twice as long for each.
  const bool sized = long_computation() == "larger";
  const auto run = quiet_run(long_computation(), [sized](const Explained& tried) {
    return undisturbed(tried) && (!sized || times_typical(tried) < 1.9 * 256);
  });
  if (!run) GTEST_SKIP() << kTooNoisy;
  EXPECT_NEAR(run->tail("on_cpu_ns") + run->tail("irq_ns"), run->own_tail().cpu_ns, tolerance(*run))
      << *run;
  EXPECT_EQ(run->it.at("cause"), "on_cpu") << *run;
  EXPECT_THAT(run->verdict, HasSubstr(sized ? "simply larger" : "on the CPU"));
}

TEST_P(BusyVerdict, NoTail) {
  const auto run =
      quiet_run("flat", [](const Explained& tried) { return times_typical(tried) < 1.9; });
  if (!run) GTEST_SKIP() << kTooNoisy;
  EXPECT_THAT(run->verdict, HasSubstr("no tail")) << *run;
}

const auto kWayName = [](const auto& way) { return way.param; };
INSTANTIATE_TEST_SUITE_P(Here, Planted, testing::Values("syscall", "uprobe"), kWayName);
INSTANTIATE_TEST_SUITE_P(Guest, Planted, testing::ValuesIn(distinct_backends()), kWayName);
INSTANTIATE_TEST_SUITE_P(Here, BusyVerdict, testing::Values("syscall", "uprobe"), kWayName);
INSTANTIATE_TEST_SUITE_P(SteadyGuest, BusyVerdict, testing::Values("fentry", "kprobe"), kWayName);

// The slow disk keeps each large read waiting for far longer than a stall of the guest lasts.
TEST(DiskGuest, IsWokenByItsInterruptAndNotByTheTaskUnderIt) {
  const Explained run(trace({"--func", "vfs_read", "--explain", "--by", "comm"},
                            {workload("planted"), "500", "/run/slow-disk", "disk"}),
                      "disk");
  std::set<std::string> wakers;
  double off_cpu_ns = 0;
  for (const auto& cell : run.it.at("cells")) {
    off_cpu_ns += cell.at("ns").at(1).get<double>() + cell.at("ns").at(3).get<double>();
    for (const auto& pair : cell.value("waits", Json::array())) {
      const auto& wait = run.it.at("waits").at(pair.at(0).get<size_t>());
      if (wait.at("state") != "blocked") continue;
      EXPECT_NE(wait.at("waker").at("kind"), "task") << wait;
      EXPECT_EQ(cell.at("file"), "/run/slow-disk/cold.db");
      wakers.insert(wait.at("waker").at("name").get<std::string>());
    }
  }
  EXPECT_THAT(wakers, testing::Contains(ContainsRegex("virtio|BLOCK"))) << run;
  double own_ns = 0;
  for (const auto& call : run.own) own_ns += std::max(call.latency_ns - call.cpu_ns, 0.0);
  EXPECT_NEAR(off_cpu_ns, own_ns, own_ns / 10);
  EXPECT_EQ(run.it.at("cause"), "blocked") << run;
  EXPECT_THAT(run.verdict, ContainsRegex("woken by the (virtio[^ ]* interrupt|BLOCK softirq)"));
  EXPECT_THAT(run.verdict, HasSubstr("read /run/slow-disk/cold.db"));
}

}  // namespace
}  // namespace readlat::test
