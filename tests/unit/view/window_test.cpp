#include "model/top/window.h"

#include <gtest/gtest.h>

#include <random>

#include "intervals.h"

namespace readlat::test {
namespace {

void expect_same_rows(const model::LatencyReport::Rows& got,
                      const model::LatencyReport::Rows& wanted) {
  ASSERT_EQ(got.size(), wanted.size());
  for (const auto& [id, row] : wanted) {
    const auto& sum = got.at(id);
    EXPECT_EQ(sum.latency, row.latency);
    EXPECT_EQ(sum.delays->lost_ns, row.delays->lost_ns);
    ASSERT_EQ(sum.delays->causes.size(), row.delays->causes.size());
    for (const auto& [cause, time] : row.delays->causes) {
      EXPECT_EQ(sum.delays->causes.at(cause).ns, time.ns);
      EXPECT_EQ(sum.delays->causes.at(cause).longest_ns, time.longest_ns);
    }
  }
}

TEST(Window, IsAlwaysTheSumOfItsLastIntervals) {
  constexpr size_t kLength = 4;
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  model::TopWindow window(kLength);
  std::vector<model::LatencyReport> past;
  for (int step = 0; step < 200; ++step) {
    std::vector<LockedCalls> calls(random() % 6);
    for (auto& each : calls) {
      each = {.program = "app",
              .pid = static_cast<int64_t>(random() % 5),
              .ns = kMs << (random() % 9),
              .count = 1 + random() % 3,
              .holder = random() % 2 == 0 ? "backup" : "cron"};
    }
    window.add(past.emplace_back(interval_of(calls)));
    model::LatencyReport::Rows wanted;
    uint64_t recorded = 0;
    for (size_t i = past.size() - std::min(past.size(), kLength); i < past.size(); ++i) {
      for (const auto& [id, row] : past[i].rows) wanted[id].merge(row);
      recorded += past[i].ledger.recorded;
    }
    expect_same_rows(window.sum().rows, wanted);
    EXPECT_EQ(window.sum().ledger.recorded, recorded);
    EXPECT_EQ(window.sum().info.seconds, std::min(past.size(), kLength));
  }
}

TEST(Window, KeepsItsLengthWhenIntervalsComeLate) {
  model::TopWindow window(10);
  for (int step = 0; step < 30; ++step) window.add(interval_of({}, 1.002));
  EXPECT_NEAR(window.sum().info.seconds, 10.02, 1e-6);
}

TEST(Window, SaysHowLongAnIntervalWasThatOutlastsIt) {
  model::TopWindow window(10);
  window.add(interval_of({{"before"}}));
  window.add(interval_of({{"while stopped"}}, 60));
  EXPECT_EQ(window.sum().info.seconds, 60);
  EXPECT_EQ(window.sum().rows.size(), 1U);
}

}  // namespace
}  // namespace readlat::test
