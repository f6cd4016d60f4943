#include <gmock/gmock.h>

#include "model/counters/timeline.h"
#include "unit/saved/files.h"
#include "unit/saved/made_runs.h"

namespace readlat::test {
namespace {

using model::CounterTimeline;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr double kGap = -1;

model::CounterReport faults_at(const std::string& host, double second, uint64_t count) {
  model::CounterReport interval{.info = info_at(host, 0, 1, model::Scope::kInterval),
                                .subject = "app",
                                .rows = {counter("page-faults", count)}};
  interval.info.start_ms += static_cast<int64_t>(second * 1000);
  return interval;
}

model::CounterReport uncounted_at(const std::string& host, double second, const char* reason) {
  auto interval = faults_at(host, second, 0);
  interval.rows[0].status = model::CounterStatus::kNotCounted;
  interval.rows[0].reason = reason;
  return interval;
}

std::vector<double> rates_of(const CounterTimeline& timeline) {
  std::vector<double> rates;
  for (size_t i = 0; i < timeline.size(); ++i) {
    const auto report = timeline.step(i).report;
    const auto& row = report.rows.at(0);
    rates.push_back(row.counted() ? row.exact_value() / report.info.seconds : kGap);
  }
  return rates;
}

TEST(CounterTimeline, TellsAnIntervalThatWasNotCountedFromZero) {
  CounterTimeline timeline;
  timeline.add(faults_at("a", 0, 5));
  timeline.add(faults_at("a", 1, 0));
  timeline.add(uncounted_at("a", 2, "no counter was free"));
  timeline.add(uncounted_at("a", 3, model::kNothingRan));
  EXPECT_THAT(rates_of(timeline), ElementsAre(5, 0, kGap, kGap));
  EXPECT_EQ(timeline.step(2).report.rows[0].reason, "no counter was free");
  EXPECT_EQ(timeline.step(3).report.rows[0].reason, model::kNothingRan);
}

TEST(CounterTimeline, AddsRunsWhoseIntervalsAreOutOfStep) {
  CounterTimeline timeline;
  for (const double second : {0, 1}) timeline.add(faults_at("a", second, 1));
  for (const double second : {0.5, 1.5}) timeline.add(faults_at("b", second, 10));
  timeline.add(faults_at("c", -60, 7));
  EXPECT_THAT(rates_of(timeline), ElementsAre(7, 1, 11, 11, 11, 10));
  EXPECT_EQ(timeline.step(2).runs, 2);
}

TEST(CounterTimeline, HasNoSumWhereOneRunCouldNotCount) {
  CounterTimeline timeline;
  for (const double second : {0, 1}) timeline.add(faults_at("a", second, 4));
  timeline.add(uncounted_at("b", 0, "no counter was free"));
  timeline.add(uncounted_at("b", 1, model::kNothingRan));
  EXPECT_THAT(rates_of(timeline), ElementsAre(kGap, 4));
}

TEST(CounterTimeline, KeepsItsRatesInBoundedMemory) {
  CounterTimeline timeline;
  for (int second = 0; second < 5000; ++second) {
    // The start of a saved interval is cut to whole milliseconds.
    timeline.add(faults_at("a", second - (second % 3 == 1 ? 0.001 : 0), 8));
  }
  EXPECT_EQ(timeline.size(), CounterTimeline::kMaxSteps);
  EXPECT_THAT(rates_of(timeline), testing::Each(DoubleNear(8, 1e-6)));

  auto wide = faults_at("a", 5000, 8);
  for (int i = 0; i < 3000; ++i) {
    wide.rows.push_back(wide.rows[0]);
    wide.rows.back().cgroup = "/job" + std::to_string(i);
  }
  timeline.add(wide);
  EXPECT_TRUE(timeline.lacks_rows());
  EXPECT_LE(timeline.size() * timeline.rows().size(), CounterTimeline::kMaxCells);
  EXPECT_FALSE(timeline.step(0).report.rows.back().counted());
}

TEST(CounterTimeline, IsOnThePageOfALiveRunAndOfASavedOne) {
  const auto first = faults_at("a", 0, 5), second = uncounted_at("a", 1, "</script>");
  auto total = first;
  total.info = info_at("a", 0, 2);
  const char* steps = R"("steps":[[5.0,5.0,1.0],"\u003c/script>"])";
  EXPECT_THAT(written("html", first, second, total), HasSubstr(steps));
  EXPECT_THAT(rendered(load({written("json", first, second, total)}), "html"), HasSubstr(steps));
  EXPECT_THAT(written("html", total), testing::Not(HasSubstr("Counters over time")));
}

TEST(CounterTimeline, KeepsHostsApartIfAsked) {
  const std::vector files{written("json", faults_at("a", 0, 1)),
                          written("json", faults_at("b", 0, 2))};
  EXPECT_THAT(rates_of(load(files).counter_timelines.at(0)), ElementsAre(3));
  EXPECT_EQ(load(files, std::vector<std::string>{"host"}).counter_timelines.size(), 2U);
}

}  // namespace
}  // namespace readlat::test
