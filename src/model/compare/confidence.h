#pragma once

#include <array>
#include <optional>

#include "model/latency/histogram.h"

namespace readlat::model {

/// Something of the run before, and of the run after.
template <class T>
using Sides = std::array<T, 2>;
constexpr size_t kBefore = 0;
constexpr size_t kAfter = 1;
constexpr Sides<size_t> kSides{kBefore, kAfter};
constexpr Sides<const char*> kSideNames{"before", "after"};

/// A figure, and how far the true one may lie from it. A bound is missing where the data are too
/// few to give one.
struct Estimate {
  double value = 0;
  std::optional<double> low;
  std::optional<double> high;

  static Estimate exactly(double value) { return {value, value, value}; }
  bool bounded() const { return low && high; }
};

/// The z that a standard normal value exceeds with a chance of `risk`.
double normal_bound(double risk);

/// The variance of `part` / `all`, two counts of samples. It is above 0 even for none or all.
double variance_of_share(double part, double all);

// `risk` is the chance that the truth lies beyond one given bound. Calls are taken to be
// independent, and `calls` is not empty.

/// Assumes nothing of the distribution: the bounds are the far edges of the buckets that hold the
/// ranks which the binomial distribution gives.
Estimate estimate_percentile(const Histogram& calls, double share, double risk);

/// By the central limit theorem, with the greatest variance that the buckets allow.
Estimate estimate_mean(const Histogram& calls, double risk);

/// The mean of at least two `runs` whose values have this standard deviation, by Student's t.
Estimate estimate_mean_of_runs(double mean, double deviation, uint64_t runs, double risk);

/// The fewest calls that give a percentile both of its bounds.
uint64_t calls_needed(double share, double risk);
constexpr uint64_t kCallsNeededForMean = 30;

/// after / before - 1. From 0 to more than 0 is infinite.
Estimate relative_change(const Estimate& before, const Estimate& after);

}  // namespace readlat::model
