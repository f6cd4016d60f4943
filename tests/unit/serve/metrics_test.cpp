#include "serve/metrics.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "readlat/error.h"
#include "serve/address.h"

namespace readlat::serve {
namespace {

std::vector<prometheus::ClientMetric> series_of(const model::LatencyReport& report,
                                                const std::string& name) {
  const auto families = to_metrics(report);
  const auto found = std::ranges::find(families, name, &prometheus::MetricFamily::name);
  if (found == families.end()) return {};
  return found->metric;
}

TEST(Metrics, EveryEdgeCountsExactlyTheCallsBelowIt) {
  std::vector<uint64_t> latencies{0, 1'000'000'000'000};
  for (uint64_t edge = 250; edge < 70'000'000'000; edge *= 2) {
    latencies.insert(latencies.end(), {edge - 1, edge});
  }
  model::LatencyReport report;
  for (const uint64_t ns : latencies) report.rows[{}].latency.record(ns);
  const auto histogram = series_of(report, "readlat_latency_seconds").at(0).histogram;
  EXPECT_EQ(histogram.bucket.size(), 30);
  for (const auto& bucket : histogram.bucket) {
    EXPECT_EQ(bucket.cumulative_count,
              std::ranges::count_if(
                  latencies,
                  [&](uint64_t ns) { return static_cast<double>(ns) / 1e9 < bucket.upper_bound; }))
        << bucket.upper_bound;
  }
}

TEST(Metrics, NoTwoSeriesHaveTheSameLabels) {
  model::LatencyReport report{.by = {"comm"}};
  report.rows[{.key = {""}}].latency.record(1);
  report.rows[{.key = {std::monostate()}}].latency.record(1);
  report.rows[{.key = {"(other)"}}].latency.record(1);
  report.rows[{.other = true}].latency.record(1, 5);
  std::map<std::string, uint64_t> counts;
  for (const auto& series : series_of(report, "readlat_latency_seconds")) {
    EXPECT_TRUE(counts.emplace(series.label.back().value, series.histogram.sample_count).second);
  }
  EXPECT_EQ(counts, (decltype(counts){{"", 2}, {"(other)", 5}, {"\\x28other)", 1}}));
}

TEST(Metrics, WhatWasNotMeasuredHasNoSeries) {
  model::LatencyReport report;
  report.rows[{}].latency.record(1000, 3);
  report.rows[{}].events = {2, {{"cycles", std::nullopt}, {"faults", 5}}};
  report.rows[{.target = {"no call covered"}}].events = {0, {{"faults", 0}}};
  const auto events = series_of(report, "readlat_call_events_total");
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(events[0].label.back().value, "faults");
  EXPECT_EQ(events[0].counter.value, 5);
  const auto calls = series_of(report, "readlat_calls_with_events_total");
  ASSERT_EQ(calls.size(), 1);
  EXPECT_EQ(calls[0].counter.value, 2);
  EXPECT_TRUE(series_of(report, "readlat_kernel_missed_total").empty());
}

TEST(Address, IsLoopbackUnlessItNamesAnother) {
  EXPECT_EQ(Address::parse("9436").text(), "127.0.0.1:9436");
  EXPECT_EQ(Address::parse("localhost:0").text(), "127.0.0.1:0");
  EXPECT_EQ(Address::parse("[0::1]:80").text(), "[::1]:80");
  EXPECT_FALSE(Address::parse("0.0.0.0:80").is_loopback());
  for (const char* text : {"", ":9436", "127.0.0.1", "127.0.0.1:65536", "127.0.0.1:1,2",
                           "127.0.0.1:1s", "::1:80", "[]:1", "name:1"}) {
    EXPECT_THROW(Address::parse(text), Error) << text;
  }
}

}  // namespace
}  // namespace readlat::serve
