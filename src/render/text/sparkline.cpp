#include "render/text/sparkline.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "render/words/labels.h"

namespace readlat::render {
namespace {

/// With more, a column would have so few buckets that one more or less shows as a bump.
constexpr size_t kMaxColumnsInDecade = 6;
constexpr size_t kMinDecades = Sparklines::kMinWidth / kMaxColumnsInDecade;
/// The longest label, and a space.
constexpr size_t kColumnsOfLabel = 6;
/// The axis goes no further than 10,000 s, since a longer label would not fit.
constexpr double kLastPower = 13;
constexpr std::array kBlockMarks{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
constexpr std::array kAsciiMarks{".", ":", "-", "=", "+", "*", "#", "@"};

/// The logarithm of a bucket's middle.
double power_of(model::Bucket bucket) {
  const double middle = (static_cast<double>(model::bucket_min(bucket)) +
                         static_cast<double>(model::bucket_max(bucket))) /
                        2;
  return std::min(std::log10(std::max(middle, 1.0)), kLastPower - 0.5);
}

}  // namespace

Sparklines::Sparklines(const model::Histogram& all, size_t max_width, bool blocks)
    : blocks_(blocks) {
  const auto decade_of = [](const auto& entry) {
    return static_cast<size_t>(power_of(entry.first));
  };
  const size_t end = std::max(all.empty() ? 0 : decade_of(*all.buckets.rbegin()) + 1, kMinDecades);
  first_power_ = std::min(all.empty() ? 0 : decade_of(*all.buckets.begin()), end - kMinDecades);
  decades_ = end - first_power_;
  width_ = std::clamp(max_width, kMinWidth, decades_ * kMaxColumnsInDecade);
}

std::string Sparklines::axis() const {
  const auto label_of = [this](size_t decade) {
    return format_edge(static_cast<uint64_t>(std::llround(std::pow(10, first_power_ + decade))));
  };
  const auto last = label_of(decades_);
  std::string text = label_of(0);
  const size_t step = (decades_ * kColumnsOfLabel + width_ - 1) / width_;
  for (size_t decade = step; decade < decades_; decade += step) {
    const size_t column = decade * width_ / decades_;
    const auto label = label_of(decade);
    if (column + label.size() + last.size() >= width_) break;
    text.resize(column, ' ');
    text += label;
  }
  text.resize(width_ - last.size(), ' ');
  return text + last;
}

std::string Sparklines::line(const model::Histogram& calls) const {
  const auto width = static_cast<double>(width_);
  std::vector<double> counts(width_);
  for (const auto& [bucket, count] : calls.buckets) {
    const double share =
        (power_of(bucket) - static_cast<double>(first_power_)) / static_cast<double>(decades_);
    counts[static_cast<size_t>(std::clamp(share * width, 0.0, width - 1))] +=
        static_cast<double>(count);
  }
  const double peak = std::ranges::max(counts);
  const auto& marks = blocks_ ? kBlockMarks : kAsciiMarks;
  const auto levels = static_cast<double>(marks.size());
  std::string text;
  for (const double count : counts) {
    text += count > 0 ? marks.at(static_cast<size_t>(std::ceil(count / peak * levels)) - 1) : " ";
  }
  return text;
}

}  // namespace readlat::render
