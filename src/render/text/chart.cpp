#include "render/text/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "abi/bucket.h"
#include "base/units.h"
#include "render/words/labels.h"

namespace readlat::render {
namespace {

constexpr size_t kLabelWidth = 16;
constexpr size_t kCountWidth = 8;
constexpr size_t kBarWidth = 52;
constexpr unsigned kLastOctave = BUCKET_LAST / BUCKET_STEPS;

unsigned octave_of(uint64_t ns) {
  return model::bucket_for(ns) / BUCKET_STEPS;
}

uint64_t octave_min(unsigned octave) {
  return model::bucket_min(octave * BUCKET_STEPS);
}

std::string edge(uint64_t ns, ChartUnit unit) {
  if (unit == ChartUnit::kMicroseconds) return format_power_of_two(ns / 1000);
  if (unit == ChartUnit::kNatural) return format_edge(ns);
  const uint64_t us = ns / 1000;
  return fmt::format("{}", static_cast<double>(us) / 1000);
}

std::string label(unsigned octave, ChartUnit unit) {
  const uint64_t low = octave_min(octave);
  if (unit == ChartUnit::kMicroseconds && low < 2000) return low < 1000 ? "[0]" : "[1]";
  return fmt::format("[{}, {})", edge(low, unit),
                     octave == kLastOctave ? "..." : edge(octave_min(octave + 1), unit));
}

}  // namespace

std::string chart(const model::Histogram& histogram, ChartUnit unit, bool colour, size_t width) {
  if (histogram.empty()) return "";
  // With a fixed unit, one line takes all that is below a microsecond.
  const unsigned lowest = unit == ChartUnit::kNatural ? 0 : octave_of(999);
  const auto line_of = [lowest](model::Bucket bucket) {
    return std::max(bucket / BUCKET_STEPS, lowest);
  };
  const unsigned first = line_of(histogram.buckets.begin()->first);
  std::vector<uint64_t> counts(line_of(histogram.buckets.rbegin()->first) - first + 1);
  for (const auto& [bucket, count] : histogram.buckets) counts[line_of(bucket) - first] += count;

  std::vector<std::string> labels;
  size_t label_width = kLabelWidth;
  for (unsigned line = 0; line < counts.size(); ++line) {
    labels.push_back(label(first + line, unit));
    label_width = std::max(label_width, labels.back().size());
  }
  const uint64_t most = std::ranges::max(counts);
  const size_t count_width = unit == ChartUnit::kMicroseconds
                                 ? kCountWidth
                                 : std::max(kCountWidth, std::to_string(most).size() + 1);
  const size_t beside_bar = label_width + count_width + std::string_view(" ||").size();
  const size_t bar_width = std::clamp<size_t>(width - std::min(width, beside_bar), 1, kBarWidth);
  std::string text;
  for (size_t line = 0; line < counts.size(); ++line) {
    const auto length =
        static_cast<size_t>(static_cast<long double>(counts[line]) * bar_width / most);
    text += fmt::format("{:<{}}{:>{}} |{}{:<{}}{}|\n", labels[line], label_width, counts[line],
                        count_width, colour ? "\x1b[36m" : "", std::string(length, '@'), bar_width,
                        colour ? "\x1b[0m" : "");
  }
  return text;
}

}  // namespace readlat::render
