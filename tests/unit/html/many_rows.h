#pragma once

#include <random>
#include <string>

#include "render/formats.h"

/// A long run with many rows, for the test of the page's size and the benchmark of its speed.
namespace readlat::test {

struct RowShape {
  /// Each interval has this many buckets of each row, out of `span` neighbouring ones.
  unsigned buckets;
  unsigned span;
  /// The most calls in one bucket.
  uint64_t calls;
};

/// From 1 us to 1 s, with random counts that add up to 80 million calls a second.
constexpr RowShape kDenseRows{.buckets = 160, .span = 160, .calls = 1000};
constexpr RowShape kSparseRows{.buckets = 3, .span = 24, .calls = 3};

inline model::Histogram random_histogram(const RowShape& shape, std::mt19937_64& random) {
  model::Histogram calls;
  const unsigned stride = shape.span / shape.buckets;
  for (unsigned i = 0; i < shape.buckets; ++i) {
    const auto bucket =
        model::bucket_for(1000) + i * stride + static_cast<unsigned>(random() % stride);
    calls.record(model::bucket_min(bucket) + random() % 100, 1 + random() % shape.calls);
  }
  return calls;
}

/// The page of a live run by comm and file, with 1,000 rows and 600 intervals.
inline std::string page_of_many_rows(const RowShape& shape) {
  constexpr int kRows = 1000;
  constexpr int kIntervals = 600;
  constexpr int64_t kStartMs = 1'767'323'045'000;
  std::seed_seq seed{1};
  std::mt19937_64 random(seed);
  std::vector<model::Histogram> samples(kRows);
  for (auto& sample : samples) sample = random_histogram(shape, random);

  model::LatencyReport total{.info = {model::Scope::kTotal, "db1", "6.1.0", kStartMs, kIntervals},
                             .targets = {{"vfs_read", "fentry"}},
                             .by = {"comm", "file"}};
  for (int row = 0; row < kRows; ++row) {
    total.rows[{.target = total.targets[0],
                .key = {"worker-" + std::to_string(row % 40),
                        "/var/lib/postgresql/15/main/base/16384/" + std::to_string(row)}}];
  }
  auto interval = total;
  std::string page;
  const auto writer =
      render::format_named("html").make_writer({}, [&](std::string_view text) { page += text; });
  for (int64_t second = 0; second < kIntervals; ++second) {
    interval.info = {model::Scope::kInterval, "db1", "6.1.0", kStartMs + second * 1000, 1};
    auto sum = total.rows.begin();
    for (auto& [id, row] : interval.rows) {
      row.latency = samples[random() % samples.size()];
      sum++->second.latency.merge(row.latency);
    }
    writer->write(interval);
  }
  total.ledger.entered = total.ledger.recorded = total.total().count();
  writer->write(total);
  return page;
}

}  // namespace readlat::test
