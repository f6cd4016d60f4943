#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/units.h"
#include "render/html/charts.h"
#include "render/html/parts.h"

namespace readlat::render::html {
namespace {

using model::Bucket;
using model::HeatMap;

constexpr int kPlotHeight = 210;
constexpr size_t kShades = 8;
constexpr Bucket kMaxBands = 48;

/// A column as it is drawn. One without a start stands for time in which nothing was traced.
struct Slot {
  std::optional<int64_t> start_ms;
  model::Histogram calls;
  uint64_t lost = 0;
};

std::vector<Slot> slots_of(const HeatMap& map, const HeatMap::Layer* layer) {
  std::vector<Slot> slots;
  for (const auto& [index, column] : map.columns()) {
    if (!slots.empty() && !map.columns().contains(index - 1)) slots.emplace_back();
    Slot& slot = slots.emplace_back(Slot{.start_ms = map.start_ms(index), .lost = column.lost});
    for (const auto& [name, calls] : column.layers) {
      if (layer == nullptr || name == *layer) slot.calls.merge(calls);
    }
  }
  return slots;
}

std::string clock_label(int64_t ms, bool fraction) {
  return format_utc(ms).substr(11, fraction ? 12 : 8);
}

struct Cells {
  std::string markup;
  uint64_t most = 0;
};

/// A path for each shade. Shades are logarithmic, or the tail would not show.
Cells shaded_cells(const std::vector<Slot>& slots, const Scale& scale) {
  Bucket band = 1;
  while ((scale.end() - scale.first()) / band > kMaxBands && band < 8) band *= 2;
  std::map<std::pair<size_t, Bucket>, uint64_t> counts;
  Cells cells;
  for (size_t x = 0; x < slots.size(); ++x) {
    for (const auto& [bucket, count] : slots[x].calls.buckets) {
      cells.most = std::max(cells.most, counts[{x, bucket / band * band}] += count);
    }
  }
  std::array<std::string, kShades> paths;
  for (const auto& [place, count] : counts) {
    const double heat = std::log(count) / std::log(std::max<uint64_t>(cells.most, 2));
    paths.at(std::min(static_cast<size_t>(heat * kShades), kShades - 1)) += fmt::format(
        "M{} {:.1f}h1V{:.1f}h-1z", place.first, (1 - scale.start_of(place.second)) * kPlotHeight,
        (1 - scale.start_of(place.second + band)) * kPlotHeight);
  }
  for (size_t shade = 0; shade < kShades; ++shade) {
    cells.markup += fmt::format(R"(<path class="heat h{}" d="{}"/>)", shade, paths.at(shade));
  }
  return cells;
}

std::string slot_tip(const Slot& slot) {
  if (!slot.start_ms) return "Nothing was traced here";
  auto tip = format_utc(*slot.start_ms) + '\n' + format_count(slot.calls.count(), "call");
  if (slot.lost > 0) tip += fmt::format(", {} lost", format_count(slot.lost));
  if (slot.calls.empty()) return tip;
  return fmt::format("{}\np50 {}, p99 {}", tip, format_ns(*slot.calls.percentile_ns(0.5)),
                     format_ns(*slot.calls.percentile_ns(0.99)));
}

/// The line of p99, the marks of loss, and what the pointer shows.
std::string overlays(const std::vector<Slot>& slots, const Scale& scale) {
  std::string line;
  std::string markup;
  for (size_t x = 0; x < slots.size(); ++x) {
    const Slot& slot = slots[x];
    if (const auto p99 = slot.calls.percentile_ns(0.99)) {
      line += x > 0 && !slots[x - 1].calls.empty() ? "V" : fmt::format("M{} ", x);
      line += fmt::format("{:.1f}h1", (1 - scale.at(*p99)) * kPlotHeight);
    }
    if (slot.lost > 0)
      markup += fmt::format(R"(<rect class="lost" x="{}" width="1" height="4"/>)", x);
    markup += fmt::format(R"(<rect class="{}" x="{}" width="1" height="{}">{}</rect>)",
                          slot.start_ms ? "tip" : "gap", x, kPlotHeight,
                          element("title", slot_tip(slot)));
  }
  return fmt::format(R"(<path class="p99" d="{}"/>{})", line, markup);
}

std::string heat_axes(const std::vector<Slot>& slots, const Scale& scale, int64_t column_ms) {
  std::string markup;
  for (const auto& [at, label, minor] : scale.ticks()) {
    if (minor && scale.end() - scale.first() > 80) continue;
    markup +=
        fmt::format(R"(<line class="grid" x1="-4" x2="100%" y1="{0:.1f}" y2="{0:.1f}"/>)"
                    R"(<text class="tick" x="-8" y="{0:.1f}" dy="4" text-anchor="end">{1}</text>)",
                    (1 - at) * kPlotHeight, label);
  }
  size_t step = (slots.size() + 5) / 6;
  const bool fraction = column_ms * static_cast<int64_t>(step) < 1000;
  // Labels in whole seconds should be the same number of seconds apart.
  const auto whole = static_cast<size_t>(1000 / std::gcd<int64_t>(column_ms, 1000));
  if (!fraction && whole <= step) step = (step + whole - 1) / whole * whole;
  for (size_t x = 0; x * 10 < slots.size() * 9; x += step) {
    if (!slots[x].start_ms) continue;
    markup +=
        fmt::format(R"(<line class="axis" x1="{0:.2f}%" x2="{0:.2f}%" y1="{1}" y2="{2}"/>)"
                    R"(<text class="tick{3}" x="{0:.2f}%" y="{4}" text-anchor="middle">{5}</text>)",
                    100.0 * static_cast<double>(x) / static_cast<double>(slots.size()), kPlotHeight,
                    kPlotHeight + 4, x / step % 2 == 1 ? " minor" : "", kPlotHeight + 18,
                    clock_label(*slots[x].start_ms, fraction));
  }
  return markup + fmt::format(R"(<line class="axis" x2="100%" y1="{0}" y2="{0}"/>)", kPlotHeight);
}

std::string heat_legend(uint64_t most, bool losses) {
  std::string shades;
  for (size_t shade = 0; shade < kShades; ++shade)
    shades += fmt::format("<i class=\"h{}\"></i>", shade);
  return fmt::format(R"(<p class="legend"><span>1 <span class="ramp">{}</span> {}</span>)"
                     R"(<span><i class="p99"></i> p99</span>{}</p>)",
                     shades, format_count(most, "call"),
                     losses ? R"(<span><i class="lost"></i> calls lost</span>)" : "");
}

}  // namespace

std::string heat_map_figure(const HeatMap& map, const HeatMap::Layer* layer) {
  const auto slots = slots_of(map, layer);
  model::Histogram all;
  for (const auto& slot : slots) all.merge(slot.calls);
  if (slots.size() < 2 || all.empty()) return "";
  const Scale scale(all);
  const auto cells = shaded_cells(slots, scale);
  const auto chart = fmt::format(
      R"(<div class="plot"><svg class="chart" height="{0}" role="img" )"
      R"(aria-label="Heat map of latency over time">{1})"
      R"(<svg height="{2}" viewBox="0 0 {3} {2}" preserveAspectRatio="none">{4}{5}</svg></svg></div>)",
      kPlotHeight + 22, heat_axes(slots, scale, map.column_ms()), kPlotHeight, slots.size(),
      cells.markup, overlays(slots, scale));
  const bool losses = std::ranges::any_of(slots, [](const Slot& slot) { return slot.lost > 0; });
  return figure(
      "Over time", heat_legend(cells.most, losses) + chart,
      fmt::format("Each column holds the calls that ended within {:g}\u00a0s, {} in all. "
                  "Times are UTC.",
                  static_cast<double>(map.column_ms()) / 1000, format_count(all.count())));
}

}  // namespace readlat::render::html
