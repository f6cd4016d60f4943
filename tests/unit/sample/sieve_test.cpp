#include "sample/sieve.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace readlat::sample {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Running = std::vector<trace::CallInFlight>;

/// Calls are slow from 100 ns.
struct Sieving : testing::Test {
  void hold(pid_t tid, std::initializer_list<uint64_t> times) {
    for (const uint64_t time : times) sieve.hold({.tid = tid, .time_ns = time});
  }

  std::vector<uint64_t> kept;
  Sieve sieve{100, [this](const Sample& sample) { kept.push_back(sample.time_ns); }, 100'000};
};

TEST_F(Sieving, KeepsWhatIsInsideACallOfItsOwnThreadOnce) {
  hold(1, {9, 10, 50, 200, 201});
  hold(2, {60});
  sieve.call_ended(1, 40, 150);
  sieve.call_ended(1, 10, 200);
  EXPECT_THAT(kept, ElementsAre(50, 10, 200));
  EXPECT_EQ(sieve.finish(false).filtered, 3);
}

TEST_F(Sieving, WaitsOneSweepForACallThatIsBeingReported) {
  hold(1, {50});
  sieve.sweep({}, 300, false);
  sieve.call_ended(1, 10, 200);
  EXPECT_THAT(kept, ElementsAre(50));
}

TEST_F(Sieving, ARunningCallIsSlowOnlyIfItIsSureToBeRunning) {
  hold(1, {5, 20});
  hold(2, {30});
  hold(3, {460});
  sieve.sweep(Running{{1, 10, false}, {2, 10, true}, {3, 450, false}}, 500, false);
  EXPECT_THAT(kept, ElementsAre(20));
  const auto ledger = sieve.finish(false);
  EXPECT_EQ(ledger.undecided_running, 2);
  EXPECT_EQ(ledger.filtered, 1);
}

TEST_F(Sieving, ALostCallCastsDoubtOnlyOnTheSamplesOfItsTime) {
  hold(1, {10});
  sieve.sweep({}, 100, false);
  sieve.sweep({}, 200, false);
  hold(1, {250});
  sieve.sweep({}, 300, true);
  hold(1, {350});
  const auto ledger = sieve.finish(false);
  EXPECT_EQ(ledger.undecided_unmatched, 1);
  EXPECT_EQ(ledger.filtered, 2);
}

TEST_F(Sieving, CallsOfInterruptsAndIdleTasksMatchNothing) {
  hold(0, {20, 520});
  hold(1, {30, 530});
  sieve.call_ended(std::nullopt, 10, 200);
  sieve.call_ended(0, 500, 700);
  EXPECT_THAT(kept, IsEmpty());
  EXPECT_EQ(sieve.finish(false).undecided_unmatched, 3);
}

TEST_F(Sieving, CountsWhatFindsNoRoomAndGetsTheRoomBack) {
  constexpr uint64_t kMany = 5000;
  for (uint64_t time = 0; time < kMany; ++time) hold(1, {time});
  sieve.call_ended(1, 0, kMany);
  const size_t held = kept.size();
  EXPECT_LT(held, kMany);
  hold(1, {6000});
  sieve.call_ended(1, 5900, 6100);
  EXPECT_EQ(kept.back(), 6000);
  EXPECT_EQ(sieve.finish(false).undecided_no_room, kMany - held);
}

}  // namespace
}  // namespace readlat::sample
