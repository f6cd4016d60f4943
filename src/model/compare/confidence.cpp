#include "model/compare/confidence.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

namespace readlat::model {
namespace {

/// The t that a value of Student's distribution exceeds with a chance of `risk`. With
/// t = sqrt(degrees) tan(angle), the density is in proportion to cos(angle)^(degrees - 1), which is
/// summed from the far end of the tail.
double student_bound(uint64_t degrees, double risk) {
  constexpr int kSteps = 20'000;
  constexpr double kRightAngle = std::numbers::pi / 2;
  const auto n = static_cast<double>(degrees);
  if (degrees > 1000)
    return normal_bound(risk) * (1 + 10 / n);  // A little wider than the true one.
  const double whole =
      std::sqrt(std::numbers::pi) * std::exp(std::lgamma(n / 2) - std::lgamma((n + 1) / 2));
  const double step = kRightAngle / kSteps;
  double angle = kRightAngle;
  for (double left = risk * whole; left > 0 && angle > 0;) {
    const double density = std::pow(std::cos(angle - step / 2), n - 1);
    angle -= density * step > left ? left / density : step;
    left -= density * step;
  }
  return std::sqrt(n) * std::tan(angle);
}

/// The greatest k for which fewer than k successes in `trials` have a chance of at most `risk`.
uint64_t binomial_bound(uint64_t trials, double chance, double risk) {
  const auto n = static_cast<double>(trials);
  const double deviation = std::sqrt(n * chance * (1 - chance));
  if (deviation > 1000) {  // The normal curve is off by less than the few ranks given away here.
    return static_cast<uint64_t>(n * chance - normal_bound(risk) * deviation - 10);
  }
  // Each term follows from the one before. Those outside of this window are as good as 0.
  const auto reach = static_cast<uint64_t>(10 * deviation) + 30;
  const auto middle = static_cast<uint64_t>(n * chance);
  const uint64_t first = middle - std::min(middle, reach);
  const uint64_t last = middle + std::min(trials - middle, reach);
  std::vector<double> logs{0};
  for (uint64_t k = first; k < last; ++k) {
    const double ratio = static_cast<double>(trials - k) / static_cast<double>(k + 1);
    logs.push_back(logs.back() + std::log(ratio * chance / (1 - chance)));
  }
  const double peak = std::ranges::max(logs);
  double whole = 0;
  for (const double term : logs) whole += std::exp(term - peak);
  double below = 0;
  uint64_t bound = first;
  for (const double term : logs) {
    below += std::exp(term - peak);
    if (below > risk * whole) break;
    ++bound;
  }
  return bound;
}

double least_in(const Histogram& calls, Bucket bucket) {
  return static_cast<double>(std::max(bucket_min(bucket), calls.min_ns));
}

double most_in(const Histogram& calls, Bucket bucket) {
  return static_cast<double>(std::min(bucket_max(bucket), calls.max_ns));
}

double change_between(double before, double after) {
  if (before > 0) return (after - before) / before;
  return after > 0 ? std::numeric_limits<double>::infinity() : 0;
}

}  // namespace

double normal_bound(double risk) {
  double low = 0;
  double high = 40;
  for (int step = 0; step < 50; ++step) {
    const double middle = (low + high) / 2;
    (std::erfc(middle / std::sqrt(2.0)) / 2 > risk ? low : high) = middle;
  }
  return high;
}

double variance_of_share(double part, double all) {
  const double share = (part + 2) / (all + 4);  // After Agresti and Coull.
  return share * (1 - share) / (all + 4);
}

Estimate estimate_percentile(const Histogram& calls, double share, double risk) {
  Estimate estimate{.value = static_cast<double>(*calls.percentile_ns(share))};
  const uint64_t count = calls.count();
  if (const uint64_t rank = binomial_bound(count, share, risk); rank > 0) {
    estimate.low = least_in(calls, calls.bucket_at_rank(rank));
  }
  if (const uint64_t from_top = binomial_bound(count, 1 - share, risk); from_top > 0) {
    estimate.high = most_in(calls, calls.bucket_at_rank(count - from_top + 1));
  }
  return estimate;
}

Estimate estimate_mean(const Histogram& calls, double risk) {
  const auto n = static_cast<double>(calls.count());
  const double mean = static_cast<double>(calls.sum_ns) / n;
  if (calls.count() < kCallsNeededForMean) return {.value = mean};
  double squares = 0;
  for (const auto& [bucket, count] : calls.buckets) {
    const double farthest = std::max(mean - least_in(calls, bucket), most_in(calls, bucket) - mean);
    squares += static_cast<double>(count) * farthest * farthest;
  }
  const double margin = normal_bound(risk) * std::sqrt(squares / (n - 1) / n);
  return {mean, std::max(mean - margin, 0.0), mean + margin};
}

Estimate estimate_mean_of_runs(double mean, double deviation, uint64_t runs, double risk) {
  const double margin =
      student_bound(runs - 1, risk) * deviation / std::sqrt(static_cast<double>(runs));
  return {mean, std::max(mean - margin, 0.0), mean + margin};
}

uint64_t calls_needed(double share, double risk) {
  return static_cast<uint64_t>(std::ceil(std::log(risk) / std::log(std::max(share, 1 - share))));
}

Estimate relative_change(const Estimate& before, const Estimate& after) {
  Estimate change{.value = change_between(before.value, after.value)};
  if (before.high && after.low) change.low = change_between(*before.high, *after.low);
  if (before.low && after.high) change.high = change_between(*before.low, *after.high);
  return change;
}

}  // namespace readlat::model
