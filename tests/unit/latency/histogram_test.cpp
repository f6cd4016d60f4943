#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

#include "abi/bucket.h"
#include "model/latency/report.h"
#include "render/text/chart.h"

namespace readlat::model {
namespace {

using Values = std::vector<uint64_t>;

/// Spread evenly over the octaves up to 4 hours.
rc::Gen<uint64_t> latency() {
  return rc::gen::resize(100,
                         rc::gen::apply([](uint64_t bits, int shift) { return bits >> shift; },
                                        rc::gen::arbitrary<uint64_t>(), rc::gen::inRange(20, 64)));
}

Values latencies() {
  return *rc::gen::nonEmpty(rc::gen::container<Values>(latency()));
}

Histogram histogram_of(const Values& values) {
  Histogram histogram;
  for (const uint64_t ns : values) histogram.record(ns);
  return histogram;
}

TEST(Buckets, TileAllLatencies) {
  EXPECT_EQ(bucket_min(0), 0U);
  for (Bucket bucket = 0; bucket < BUCKET_LAST; ++bucket) {
    EXPECT_EQ(bucket_for(bucket_min(bucket)), bucket);
    EXPECT_EQ(bucket_for(bucket_max(bucket)), bucket);
    EXPECT_EQ(bucket_max(bucket) + 1, bucket_min(bucket + 1));
  }
  EXPECT_GT(bucket_min(BUCKET_LAST), 3600'000'000'000U);
  EXPECT_EQ(bucket_for(bucket_min(BUCKET_LAST)), BUCKET_LAST);
  EXPECT_EQ(bucket_for(UINT64_MAX), BUCKET_LAST);
}

TEST(Buckets, HaveOctaveEdgesOnPowersOfTwoMicroseconds) {
  for (uint64_t ns = 125; ns < bucket_min(BUCKET_LAST); ns *= 2) {
    EXPECT_EQ(bucket_for(ns) % BUCKET_STEPS, 0U) << ns;
    EXPECT_EQ(bucket_min(bucket_for(ns)), ns);
  }
  EXPECT_EQ(histogram_of({1010, 1090}).percentile_ns(0.5), 1062U);
}

TEST(Histograms, HoldEachValueInItsBucket) {
  EXPECT_TRUE(rc::check([] {
    const uint64_t ns = *latency();
    RC_ASSERT(bucket_min(bucket_for(ns)) <= ns && ns <= bucket_max(bucket_for(ns)));
  }));
}

TEST(Histograms, GivePercentilesWithinASixteenth) {
  EXPECT_TRUE(rc::check([] {
    Values values = latencies();
    const auto thousandths = *rc::gen::resize(100, rc::gen::inRange<size_t>(1, 1001));
    const auto estimate =
        *histogram_of(values).percentile_ns(static_cast<double>(thousandths) / 1000);
    std::ranges::sort(values);
    const uint64_t exact = values[(values.size() * thousandths + 999) / 1000 - 1];
    RC_ASSERT(std::max(estimate, exact) - std::min(estimate, exact) <= exact / 16 + 1);
    RC_ASSERT(values.front() <= estimate && estimate <= values.back());
  }));
}

TEST(Histograms, MergeAsIfRecordedTogether) {
  EXPECT_TRUE(rc::check([] {
    Values first = latencies();
    const Values second = latencies();
    Histogram merged = histogram_of(first);
    merged.merge(histogram_of(second));
    first.insert(first.end(), second.begin(), second.end());
    RC_ASSERT(merged == histogram_of(first));
    RC_ASSERT(merged.min_ns == std::ranges::min(first) && merged.max_ns == std::ranges::max(first));
  }));
}

TEST(Histograms, GiveDifferencesThatBoundTheirValues) {
  EXPECT_TRUE(rc::check([] {
    const Histogram earlier = histogram_of(latencies());
    const Histogram added = histogram_of(latencies());
    Histogram later = earlier;
    later.merge(added);
    const Histogram change = later.since(earlier);
    RC_ASSERT(change.buckets == added.buckets && change.sum_ns == added.sum_ns);
    RC_ASSERT(change.min_ns <= added.min_ns && change.max_ns >= added.max_ns);
  }));
}

TEST(Histograms, MeasureNothingWhenEmpty) {
  EXPECT_EQ(Histogram().percentile_ns(0.5), std::nullopt);
  EXPECT_EQ(Histogram().mean_ns(), std::nullopt);
}

TEST(Intervals, KeepATimeThatArrivedBeforeItsCount) {
  const RowId id{.target = {.name = "read"}};
  LatencyReport total{.rows = {{id, {.latency = histogram_of({100})}}}};
  Intervals intervals;
  uint64_t sum_ns = intervals.next(total, {}).total().sum_ns;
  total.rows[id].latency.sum_ns += 5000;
  EXPECT_TRUE(intervals.next(total, {}).total().empty());
  total.rows[id].latency = histogram_of({100, 5000});
  sum_ns += intervals.next(total, {}).total().sum_ns;
  EXPECT_EQ(sum_ns, 5100U);
}

TEST(Charts, InMicrosecondsAreBpftraces) {
  Histogram calls = histogram_of({10, 999, 1000, 3999});
  calls.record(4000, 4);
  EXPECT_EQ(render::chart(calls, render::ChartUnit::kMicroseconds),
            "[0]                    2 |@@@@@@@@@@@@@@@@@@@@@@@@@@                          |\n"
            "[1]                    1 |@@@@@@@@@@@@@                                       |\n"
            "[2, 4)                 1 |@@@@@@@@@@@@@                                       |\n"
            "[4, 8)                 4 |@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@|\n");
}

TEST(Charts, KeepTrueEdgesInEveryUnit) {
  const Histogram calls = histogram_of({1'500'000});
  EXPECT_TRUE(render::chart(calls, render::ChartUnit::kNatural).starts_with("[1.02ms, 2.05ms)"));
  EXPECT_TRUE(render::chart(calls, render::ChartUnit::kMilliseconds).starts_with("[1.024, 2.048)"));
  EXPECT_TRUE(render::chart(calls, render::ChartUnit::kMicroseconds).starts_with("[1K, 2K)"));
}

}  // namespace
}  // namespace readlat::model
