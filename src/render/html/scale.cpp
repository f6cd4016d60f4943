#include "render/html/scale.h"

#include <algorithm>
#include <cmath>

#include "abi/bucket.h"
#include "render/words/labels.h"

namespace readlat::render::html {
namespace {

/// The first octave starts at 0, and is drawn as wide as the others.
double octaves_before(model::Bucket bucket) {
  const model::Bucket whole = bucket / BUCKET_STEPS;
  return whole + std::log2(1 + static_cast<double>(bucket % BUCKET_STEPS) / double{BUCKET_STEPS});
}

}  // namespace

Scale::Scale(const model::Histogram& calls)
    : first_(calls.buckets.begin()->first / BUCKET_STEPS * BUCKET_STEPS),
      end_((calls.buckets.rbegin()->first / BUCKET_STEPS + 1) * BUCKET_STEPS) {
  while (end_ - first_ < 4 * BUCKET_STEPS) {
    first_ -= std::min<model::Bucket>(first_, BUCKET_STEPS);
    end_ += BUCKET_STEPS;
  }
}

double Scale::start_of(model::Bucket bucket) const {
  const double low = octaves_before(first_);
  return std::clamp((octaves_before(bucket) - low) / (octaves_before(end_) - low), 0.0, 1.0);
}

double Scale::at(uint64_t ns) const {
  const model::Bucket bucket = model::bucket_for(ns);
  const uint64_t low = model::bucket_min(bucket);
  const double part =
      static_cast<double>(ns - low) / static_cast<double>(model::bucket_max(bucket) - low + 1);
  return std::lerp(start_of(bucket), start_of(bucket + 1), part);
}

std::vector<Scale::Tick> Scale::ticks() const {
  const model::Bucket octaves = (end_ - first_) / BUCKET_STEPS;
  std::vector<Tick> ticks;
  uint64_t power = 1;
  for (int exponent = 0; exponent < 15; ++exponent, power *= 10) {
    for (const uint64_t digit : {1U, 2U, 5U}) {
      const model::Bucket bucket = model::bucket_for(digit * power);
      if (bucket < first_ || bucket >= end_ || (digit > 1 && octaves > 14)) continue;
      const bool minor = digit > 1 ? octaves > 6 : octaves > 21 && exponent % 3 != 0;
      ticks.push_back({at(digit * power), format_edge(digit * power), minor});
    }
  }
  return ticks;
}

}  // namespace readlat::render::html
