// --explain and -e follow a goroutine, and not the threads that run it.
#include "traced.h"

namespace readlat::test {
namespace {

using GoExplain = GoTrace;
READLAT_GO_SUITE(GoExplain);

/// The time of all of a target's calls.
struct GoTimes {
  GoTimes(const Trace& traced, const std::string& target) {
    const Json total = json_lines(traced.out).back();
    for (const Json& row : total.at("rows")) {
      if (row.at("target") != target) continue;
      it = row;
      for (const Json& cell : row.at("explain").at("cells")) {
        const std::vector<uint64_t> ns = cell.at("ns");
        ran += ns.at(0) + ns.at(4);
        queued += ns.at(1);
        blocked += ns.at(2) + ns.at(3);
      }
    }
  }

  Json it;
  uint64_t ran = 0, queued = 0, blocked = 0;
};

TEST_P(GoExplain, BillsNoRivalsWork) {
  // The handler of the signal that preempts a goroutine runs on top of it.
  const auto traced = trace(
      words("--func :main.nap --func :main.recoverAndSpin --func :runtime.sighandler --explain -e "
            "task-clock"),
      command("share 4", "stripped"));
  const uint64_t ran = printed(traced, "spin_ran_ns");
  const uint64_t rivals = printed(traced, "spin_ns") - ran;
  ASSERT_GT(rivals, ran / 2);
  const GoTimes spin(traced, ":main.recoverAndSpin"), nap(traced, ":main.nap");
  // A call in which the kernel did not report a switch is left out of these sums, which say so.
  const uint64_t calls = spin.it.at("count");
  const uint64_t explained = calls - spin.it.at("explain").at("unexplained").get<uint64_t>();
  const uint64_t covered = spin.it.at("events").at("calls");
  ASSERT_GT(std::min(explained, covered), 0) << traced;
  EXPECT_GT(spin.ran, ran * explained / calls * 3 / 4) << traced;
  EXPECT_LT(spin.ran, ran + rivals / 2) << traced;
  EXPECT_GT(spin.queued, rivals * explained / calls / 3) << traced;
  const uint64_t counted = spin.it.at("events").at("sums").at("task-clock");
  EXPECT_GT(counted, ran * covered / calls * 3 / 4) << traced;
  EXPECT_LT(counted, ran + rivals / 2) << traced;
  EXPECT_LT(nap.ran, printed(traced, "nap_ns") / 4) << traced;
  EXPECT_THAT(nap.it.at("explain").at("waits").dump(), HasSubstr(R"("time.Sleep","main.nap")"));
}

TEST_P(GoExplain, TellsParkedFromQueued) {
  const auto traced = trace(words("--func :main.receive --explain"), command("handoff 5"));
  const GoTimes times(traced, ":main.receive");
  EXPECT_GT(times.blocked, printed(traced, "parked_ns") * 3 / 4) << traced;
  EXPECT_GT(times.queued, printed(traced, "queued_ns") / 2) << traced;
  EXPECT_THAT(times.it.at("explain").at("verdict").get<std::string>(),
              testing::ContainsRegex("parked in a channel receive|behind other goroutines"));
}

}  // namespace
}  // namespace readlat::test
