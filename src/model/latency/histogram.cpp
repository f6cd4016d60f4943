#include "model/latency/histogram.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "abi/bucket.h"

namespace readlat::model {

Bucket bucket_for(uint64_t ns) {
  return static_cast<Bucket>(bucket_of(ns));
}

uint64_t bucket_min(Bucket bucket) {
  const uint64_t scaled = bucket < BUCKET_STEPS ? bucket
                                                : uint64_t{BUCKET_STEPS + bucket % BUCKET_STEPS}
                                                      << (bucket / BUCKET_STEPS - 1);
  return (scaled * 125 + 127) / 128;
}

uint64_t bucket_max(Bucket bucket) {
  // The end is signed so that every reader of JSON takes it for an integer.
  return bucket >= BUCKET_LAST ? std::numeric_limits<int64_t>::max() : bucket_min(bucket + 1) - 1;
}

uint64_t Histogram::count() const {
  uint64_t total = 0;
  for (const auto& [bucket, count] : buckets) total += count;
  return total;
}

uint64_t Histogram::count_above(Bucket bucket) const {
  uint64_t total = 0;
  for (const auto& [each, count] : buckets) total += each > bucket ? count : 0;
  return total;
}

std::optional<uint64_t> Histogram::mean_ns() const {
  if (empty()) return std::nullopt;
  return sum_ns / count();
}

std::optional<Bucket> Histogram::percentile_bucket(double share) const {
  if (empty()) return std::nullopt;
  // In whole millionths: as doubles, 0.07 * 100 is above 7, and would round up to 8.
  constexpr uint64_t kParts = 1'000'000;
  const auto parts = static_cast<uint64_t>(std::llround(share * kParts));
  const uint64_t total = count();
  return bucket_at_rank(total / kParts * parts + (total % kParts * parts + kParts - 1) / kParts);
}

Bucket Histogram::bucket_at_rank(uint64_t rank) const {
  uint64_t seen = 0;
  for (const auto& [bucket, count] : buckets) {
    seen += count;
    if (seen >= rank) return bucket;
  }
  return buckets.rbegin()->first;
}

std::optional<uint64_t> Histogram::percentile_ns(double share) const {
  const auto bucket = percentile_bucket(share);
  if (!bucket) return std::nullopt;
  const uint64_t middle = bucket_min(*bucket) + (bucket_max(*bucket) - bucket_min(*bucket)) / 2;
  return std::min(std::max(middle, min_ns), max_ns);
}

void Histogram::record(uint64_t ns, uint64_t times) {
  if (times == 0) return;
  Histogram calls{.sum_ns = ns * times, .min_ns = ns, .max_ns = ns};
  calls.buckets[bucket_for(ns)] = times;
  merge(calls);
}

void Histogram::merge(const Histogram& other) {
  if (other.empty()) return;
  min_ns = empty() ? other.min_ns : std::min(min_ns, other.min_ns);
  max_ns = empty() ? other.max_ns : std::max(max_ns, other.max_ns);
  sum_ns += other.sum_ns;
  buckets.add(other.buckets);
}

void Histogram::fit_extremes() {
  if (empty()) return;
  const Bucket first = buckets.begin()->first;
  const Bucket last = buckets.rbegin()->first;
  min_ns = std::clamp(min_ns, bucket_min(first), bucket_max(first));
  max_ns = std::clamp(max_ns, bucket_min(last), bucket_max(last));
}

Histogram Histogram::since(const Histogram& earlier) const {
  Histogram change = *this;
  change.sum_ns -= earlier.sum_ns;
  change.buckets.subtract(earlier.buckets);
  if (change.empty()) return {};
  change.fit_extremes();
  if (change.count() == 1 && bucket_for(change.sum_ns) == change.buckets.begin()->first) {
    change.min_ns = change.max_ns = change.sum_ns;
  }
  return change;
}

}  // namespace readlat::model
