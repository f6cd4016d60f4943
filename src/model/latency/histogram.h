#pragma once

#include <cstdint>
#include <optional>

#include "model/latency/buckets.h"

namespace readlat::model {

Bucket bucket_for(uint64_t ns);

/// Both bounds are inclusive.
uint64_t bucket_min(Bucket bucket);
uint64_t bucket_max(Bucket bucket);

/// A distribution of latencies. `min_ns` and `max_ns` mean nothing while it is empty.
struct Histogram {
  /// The calls in each bucket. Empty buckets are left out.
  Buckets buckets;
  uint64_t sum_ns = 0;
  uint64_t min_ns = 0;
  uint64_t max_ns = 0;

  bool operator==(const Histogram&) const = default;

  bool empty() const { return buckets.empty(); }
  uint64_t count() const;

  /// The number of calls in the buckets after `bucket`.
  uint64_t count_above(Bucket bucket) const;

  std::optional<uint64_t> mean_ns() const;

  /// The bucket of the `rank`-th fastest call. The histogram must not be empty.
  Bucket bucket_at_rank(uint64_t rank) const;

  /// The bucket of the nearest rank. `share` is from 0 to 1.
  std::optional<Bucket> percentile_bucket(double share) const;

  /// That bucket's midpoint, clamped to the least and the greatest value.
  std::optional<uint64_t> percentile_ns(double share) const;

  void record(uint64_t ns, uint64_t times = 1);
  void merge(const Histogram& other);

  /// Narrows `min_ns` and `max_ns` to the buckets in use.
  void fit_extremes();

  /// What was recorded after `earlier`, an older state of this histogram.
  Histogram since(const Histogram& earlier) const;
};

}  // namespace readlat::model
