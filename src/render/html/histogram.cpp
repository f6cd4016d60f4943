#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/units.h"
#include "render/html/charts.h"
#include "render/html/parts.h"
#include "render/words/labels.h"

namespace readlat::render::html {
namespace {

using model::Bucket;
using model::Histogram;
using Weights = std::map<Bucket, double>;

/// The side of the square in which shapes are drawn, before it is stretched.
constexpr double kSide = 1000;

struct Mark {
  const char* name;
  double share;
};
constexpr std::array kMarks{Mark{"p50", 0.5}, Mark{"p90", 0.9}, Mark{"p99", 0.99},
                            Mark{"p99.9", 0.999}};

Weights calls_in(const Histogram& calls) {
  return {calls.buckets.begin(), calls.buckets.end()};
}

/// Each call is taken to lie in the middle of its bucket.
Weights time_in(const Histogram& calls) {
  Weights time;
  for (const auto& [bucket, count] : calls.buckets) {
    const auto low = static_cast<double>(std::max(model::bucket_min(bucket), calls.min_ns));
    const auto high = static_cast<double>(std::min(model::bucket_max(bucket), calls.max_ns));
    time[bucket] = static_cast<double>(count) * (low + high) / 2;
  }
  return time;
}

/// Steps whose areas are the weights: buckets differ in width on a logarithmic axis. No step is
/// lower than `least`, so that one slow call among millions can be seen.
std::string steps_path(Weights weights, const Scale& scale, double least) {
  double highest = 1e-9;
  for (auto& [bucket, weight] : weights) {
    weight /= scale.start_of(bucket + 1) - scale.start_of(bucket);
    highest = std::max(highest, weight);
  }
  std::string path;
  for (const auto& [bucket, density] : weights) {
    if (!weights.contains(bucket - 1)) {
      path += fmt::format("M{:.1f} {}", scale.start_of(bucket) * kSide, kSide);
    }
    path += fmt::format("V{:.0f}H{:.1f}", (1 - std::max(density / highest, least)) * kSide,
                        scale.start_of(bucket + 1) * kSide);
    if (!weights.contains(bucket + 1)) path += fmt::format("V{}", kSide);
  }
  return path;
}

std::string bucket_tips(const Histogram& calls, const Scale& scale) {
  const auto total = static_cast<double>(calls.count());
  uint64_t slower = calls.count();
  std::string markup;
  for (const auto& [bucket, count] : calls.buckets) {
    slower -= count;
    const auto tip =
        fmt::format("{} to {}\n{} ({})\n{} slower", format_edge(model::bucket_min(bucket)),
                    format_edge(std::min(model::bucket_max(bucket), calls.max_ns) + 1),
                    format_count(count, "call"), format_share(static_cast<double>(count) / total),
                    format_count(slower));
    markup += fmt::format(R"(<rect class="tip" x="{:.1f}" width="{:.1f}" height="{}">{}</rect>)",
                          scale.start_of(bucket) * kSide,
                          (scale.start_of(bucket + 1) - scale.start_of(bucket)) * kSide, kSide,
                          element("title", tip));
  }
  return markup;
}

std::string latency_axis(const Scale& scale, int top, int bottom) {
  std::string markup;
  for (const auto& [at, label, minor] : scale.ticks()) {
    const char* anchor = at < 0.04 ? "start" : (at > 0.96 ? "end" : "middle");
    markup +=
        fmt::format(R"(<line class="grid" x1="{0:.2f}%" x2="{0:.2f}%" y1="{1}" y2="{2}"/>)"
                    R"(<text class="tick{3}" x="{0:.2f}%" y="{4}" text-anchor="{5}">{6}</text>)",
                    at * 100, top, bottom + 4, minor ? " minor" : "", bottom + 18, anchor, label);
  }
  return markup + fmt::format(R"(<line class="axis" x2="100%" y1="{0}" y2="{0}"/>)", bottom);
}

/// Flags stand on steps that lead away from the middle, so that no pole crosses a label.
std::string percentile_flags(const Histogram& calls, const Scale& scale,
                             const std::vector<Mark>& marks, int bottom) {
  constexpr int kLine = 14;
  const bool leftwards = scale.at(*calls.percentile_ns(marks.back().share)) > 0.7 &&
                         scale.at(*calls.percentile_ns(0.5)) > 0.25;
  std::string markup;
  for (size_t i = 0; i < marks.size(); ++i) {
    const uint64_t ns = *calls.percentile_ns(marks[i].share);
    const double at = scale.at(ns);
    const bool left = leftwards || at > 0.75;
    const int y = kLine * static_cast<int>(leftwards ? marks.size() - 1 - i : i);
    markup += fmt::format(
        R"(<line class="mark" x1="{0:.2f}%" x2="{0:.2f}%" y1="{1}" y2="{2}"/>)"
        R"(<text class="flag" x="{0:.2f}%" y="{3}" dx="{4}" text-anchor="{5}">{6} {7}</text>)",
        at * 100, y + 2, bottom, y + 11, left ? -5 : 5, left ? "end" : "start", marks[i].name,
        format_ns(ns));
  }
  return markup;
}

}  // namespace

std::string histogram_chart(const Histogram& calls, const Scale& scale, ChartSize size) {
  const bool large = size == ChartSize::kLarge;
  const auto marks =
      large ? std::vector(kMarks.begin(), kMarks.end()) : std::vector{kMarks[0], kMarks[2]};
  const int top = large ? 60 : 32;
  const int height = large ? 140 : 64;
  const double least = 2.0 / height;
  return fmt::format(
      R"(<svg class="chart" height="{0}" role="img" aria-label="Histogram of latency">{1})"
      R"(<svg y="{2}" height="{3}" viewBox="0 0 {4} {4}" preserveAspectRatio="none">)"
      R"(<path class="time" d="{5}"/><path class="calls" d="{6}"/>{7}</svg>{8}</svg>)",
      top + height + 22, latency_axis(scale, top, top + height), top, height, kSide,
      steps_path(time_in(calls), scale, 0), steps_path(calls_in(calls), scale, least),
      bucket_tips(calls, scale), percentile_flags(calls, scale, marks, top + height));
}

std::string spark_chart(const Histogram& calls, const Scale& scale) {
  return fmt::format(
      R"(<svg class="spark" viewBox="0 0 {0} {0}" preserveAspectRatio="none" aria-hidden="true">)"
      R"(<path class="calls" d="{1}"/></svg>)",
      kSide, steps_path(calls_in(calls), scale, 0.08));
}

}  // namespace readlat::render::html
