#include "render/html/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "render/html/charts.h"
#include "render/words/labels.h"

namespace readlat::render::html {
namespace {

/// Up to this many targets get a section each.
constexpr size_t kMaxSummaries = 4;

std::string pace(uint64_t calls, double seconds) {
  if (seconds <= 0) return "";
  const double rate = static_cast<double>(calls) / seconds;
  return fmt::format(", {} a second",
                     rate < 10 ? fmt::format("{:.2g}", rate) : format_count(std::llround(rate)));
}

std::string summary_title(model::Target target) {
  target.substitute_reason.reset();  // It is at the top of the page.
  return target_title(target);
}

std::string summary_tiles(const model::Histogram& calls) {
  const auto at = [&](double share) { return format_ns(*calls.percentile_ns(share)); };
  return tiles({{"p50", at(0.5)},
                {"p90", at(0.9)},
                {"p99", at(0.99)},
                {"p99.9", at(0.999)},
                {"max", format_ns(calls.max_ns)},
                {"mean", format_ns(*calls.mean_ns())},
                {"total", format_ns(calls.sum_ns)}});
}

std::string column_length(int64_t ms) {
  return fmt::format("{:g}\u00a0s", static_cast<double>(ms) / 1000);
}

std::string heat_map_caption(const model::LatencyReport& report, const model::HeatMap& heat_map,
                             const LatencyData& data) {
  uint64_t timed = 0;
  for (const auto& [id, cells] : heat_map.targets().rows()) {
    for (const auto& [column, calls] : cells) timed += calls.count();
  }
  auto caption = fmt::format(
      "To narrow the report to a time, drag across the chart, or press Shift with the arrow keys. "
      "Times are UTC. The intervals hold {}{}, in columns of {}.",
      format_count(timed, "call"), report.targets.size() > 1 ? " of all targets" : "",
      column_length(data.column_ms()));
  const auto is_long = [&](const auto& column) {
    return column.second.longest_ms >= 2 * static_cast<double>(data.column_ms());
  };
  if (std::ranges::any_of(heat_map.targets().columns(), is_long))
    caption += " A longer interval is drawn wider, and shaded by its mean for that time.";
  if (const uint64_t all = report.total().count(); all != timed) {
    caption += fmt::format(
        " The whole run has {}, since {}. This chart and a selected time have only the calls of "
        "the intervals.",
        format_count(all),
        all > timed ? "some intervals were not saved" : "its total differs from its intervals");
  }
  if (data.step_ms() > data.column_ms()) {
    caption += fmt::format(
        " To keep the page small, the rows are kept in steps of {}, and a selection is made of "
        "whole steps.",
        column_length(data.step_ms()));
  }
  return caption;
}

std::string over_time(const model::LatencyReport& report, const model::HeatMap& heat_map,
                      const LatencyData& data) {
  if (!data.has_time()) {
    return element("p",
                   heat_map.targets().columns().empty()
                       ? "The run has no intervals. With -i 1, it would show latency over time."
                       : "The run is too short to show latency over time. Give a shorter -i.");
  }
  return figure("Over time",
                R"(<p class="legend"></p><div class="plot"><div class="heat-map"></div></div>)",
                heat_map_caption(report, heat_map, data));
}

/// For a run that recorded nothing at all.
std::string next_step(const model::Ledger& ledger) {
  if (ledger.recorded > 0) return "";
  if (ledger.entered > 0 || ledger.dropped.calls > 0)
    return " The ledger says what became of them.";
  return " Check that the traced processes make this call during the run, and that no filter "
         "leaves it out.";
}

std::string target_chooser(const model::LatencyReport& report, const RowIndex& index) {
  std::string options;
  for (const KeyTotal& total : index.totals[0])
    options += element("option", summary_title(*total.target));
  return fmt::format(
      R"(<p class="chooser"><label>Target <select autocomplete="off">{}</select></label> )"
      "{} of the {} had calls. They are charted one at a time.</p>",
      options, format_count(index.totals[0].size()), format_count(report.targets.size(), "target"));
}

}  // namespace

std::string summary_sections(const model::LatencyReport& report, const RowIndex& index,
                             const model::HeatMap& heat_map, const LatencyData& data) {
  const auto& totals = index.totals[0];
  const auto charts = blank_distribution_figure() + over_time(report, heat_map, data);
  const auto summary = [&](size_t place, const std::string& chooser) {
    const auto& calls = totals[place].sum.latency;
    return following_section(
        summary_title(*totals[place].target),
        format_count(calls.count(), "call") + pace(calls.count(), report.info.seconds),
        fmt::format(R"(<div class="summary" data-target="{}">{}{}{}</div>)", place, chooser,
                    summary_tiles(calls), charts));
  };
  const auto without_calls = [&](const std::string& title) {
    return following_section(title, "",
                             element("p", "No calls were recorded." + next_step(report.ledger)));
  };
  if (report.targets.size() > kMaxSummaries) {
    return totals.empty() ? without_calls("All " + format_count(report.targets.size(), "target"))
                          : summary(0, target_chooser(report, index));
  }
  std::string markup;
  for (const auto& target : report.targets) {
    const auto total = std::ranges::find_if(totals, [&](auto& it) { return *it.target == target; });
    markup += total == totals.end() ? without_calls(summary_title(target))
                                    : summary(static_cast<size_t>(total - totals.begin()), "");
  }
  return markup;
}

}  // namespace readlat::render::html
