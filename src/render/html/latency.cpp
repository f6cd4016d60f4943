#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "model/latency/stacks.h"
#include "model/merge.h"
#include "render/html/charts.h"
#include "render/html/parts.h"
#include "render/html/sections.h"
#include "render/profile.h"
#include "render/words/columns.h"
#include "render/words/labels.h"
#include "render/words/top.h"

namespace readlat::render::html {
namespace {

using model::Histogram;
using model::LatencyReport;

constexpr size_t kMaxSmallCharts = 6;

constexpr std::string_view kHistogramLegend =
    R"(<p class="legend"><span><i class="calls"></i> calls</span>)"
    R"(<span><i class="time"></i> time spent in them</span></p>)";

std::string pace(uint64_t calls, double seconds) {
  if (seconds <= 0) return "";
  const double rate = static_cast<double>(calls) / seconds;
  return fmt::format(", {} a second",
                     rate < 10 ? fmt::format("{:.2g}", rate) : format_count(std::llround(rate)));
}

std::string summary_section(const std::string& title, const Histogram& calls, double seconds,
                            const std::string& over_time) {
  if (calls.empty()) return section(title, "", element("p", "No calls were recorded."));
  const auto at = [&](double share) { return format_ns(*calls.percentile_ns(share)); };
  const auto figures = tiles({{"p50", at(0.5)},
                              {"p90", at(0.9)},
                              {"p99", at(0.99)},
                              {"p99.9", at(0.999)},
                              {"max", format_ns(calls.max_ns)},
                              {"mean", format_ns(*calls.mean_ns())},
                              {"total", format_ns(calls.sum_ns)}});
  return section(title, format_count(calls.count(), "call") + pace(calls.count(), seconds),
                 figures + distribution_figure(calls) + over_time);
}

std::string summary_sections(const LatencyReport& report, const model::HeatMap& heat_map) {
  if (report.targets.size() > model::HeatMap::kMaxLayers) {
    return summary_section("All " + format_count(report.targets.size(), "target"), report.total(),
                           report.info.seconds, heat_map_figure(heat_map, nullptr));
  }
  std::string markup;
  for (auto target : report.targets) {
    const auto layer = model::HeatMap::layer_of(target);
    const auto calls = report.total(&target);
    target.substitute_reason.reset();  // It is at the top of the page.
    markup += summary_section(target_title(target), calls, report.info.seconds,
                              heat_map_figure(heat_map, &layer));
  }
  return markup;
}

std::vector<std::string> names_of(const model::RowId& id, const LatencyReport& report) {
  auto names = key_words(id, report.by);
  if (report.targets.size() > 1) {
    const auto& wanted = id.target.substitute_for;
    names.insert(names.begin(), id.target.name + (wanted ? " (for " + *wanted + ")" : ""));
  }
  return names;
}

std::string small_charts(const LatencyReport& report, const std::vector<const RowEntry*>& rows,
                         const Scale& scale) {
  if (rows.size() < 2) return "";
  std::string markup = "<div class=\"multiples\">";
  for (size_t i = 0; i < std::min(rows.size(), kMaxSmallCharts); ++i) {
    markup += figure(model::list_briefly(names_of(rows[i]->first, report)),
                     histogram_chart(rows[i]->second.latency, scale, ChartSize::kSmall), "");
  }
  return markup + "</div>";
}

std::string rows_section(const LatencyReport& report, const model::TargetExplanations& explained) {
  const auto rows = rows_with_calls(report);
  auto keys = report.by;
  if (report.targets.size() > 1) keys.insert(keys.begin(), "target");
  if (rows.empty() || (keys.empty() && !has_events(rows[0]))) return "";

  const auto all = report.total();
  const Scale scale(all);
  const auto columns = row_columns(rows, report, explained);
  std::vector<std::string> titles(columns.size());
  std::ranges::transform(columns, titles.begin(), &RowColumn::id);
  Table table(keys, titles, {format_ns(all.min_ns) + " to " + format_ns(all.max_ns)});
  for (const RowEntry* row : rows) {
    std::vector<Cell> cells;
    if (!table.full()) {
      for (const auto& name : names_of(row->first, report)) cells.push_back(text_cell(name));
      for (const auto& column : columns) {
        const auto it = column.figure(row->second);
        cells.push_back(it ? number_cell(it->value, it->text, it->share) : missing_cell());
      }
      cells.push_back({"<td class=\"shape\">" + spark_chart(row->second.latency, scale) + "</td>"});
    }
    table.add(cells);
  }
  return section(keys.empty() ? "All calls" : "By " + model::list_briefly(keys),
                 format_count(rows.size(), "row"),
                 table.html() +
                     element("p",
                             "“Of tail” is a row's share of the calls above the overall p99, or of "
                             "its verdict's tail where a verdict covers several rows.") +
                     small_charts(report, rows, scale));
}

std::string stacks_section(const LatencyReport& report) {
  const auto profile = model::profile_by_stack(report);
  return profile ? section("Time by stack", "", flame_graph_element(*profile)) : "";
}

std::string ledger_section(const model::Ledger& ledger, const char* lost = "lost") {
  const bool eventful = !ledger.lost.empty() || ledger.oldest_in_flight_ns ||
                        ledger.unmatched_returns > 0 || !ledger.dropped.conditions.empty();
  const auto* bound = ledger.in_flight_at_most && ledger.in_flight > 0 ? "≤ " : "";
  return section("Ledger", "what became of every call",
                 tiles({{"entered", format_count(ledger.entered)},
                        {"recorded", format_count(ledger.recorded)},
                        {"still running", bound + format_count(ledger.in_flight)},
                        {lost, format_count(ledger.total_lost())},
                        {"probes skipped",
                         ledger.kernel_missed ? format_count(*ledger.kernel_missed) : "unknown"}}) +
                     (eventful ? element("p", ledger_line(ledger, lost) + '.') : ""));
}

}  // namespace

std::string distribution_figure(const Histogram& calls) {
  return figure(
      "Distribution",
      std::string(kHistogramLegend) + histogram_chart(calls, Scale(calls), ChartSize::kLarge),
      "Area shows the share of the calls, or of their time. Percentiles are within 6.25%.");
}

std::string latency_sections(const LatencyReport& report, const model::HeatMap& heat_map) {
  if (report.top) return top_sections(report) + ledger_section(top_ledger(report), kNotTimed);
  const auto explained = model::explain_targets(report);
  const auto [verdicts, evidence] = explain_sections(report, explained);
  const auto slowest = slowest_calls(report, explained);
  return verdicts + summary_sections(report, heat_map) + cpu_holders_section(report) + evidence +
         stacks_section(report) + rows_section(report, explained) +
         calls_section("Calls that have not returned", report.running) +
         calls_section(slowest.title, slowest.calls) + ledger_section(report.ledger);
}

std::vector<std::string> latency_warnings(const LatencyReport& report) {
  std::map<std::string, std::vector<std::string>> substitutes;
  for (const auto& target : report.targets) {
    if (!target.substitute_for) continue;
    substitutes[target.substitute_reason ? ": " + *target.substitute_reason : ""].push_back(
        target.name + " for " + *target.substitute_for);
  }
  auto warnings = omissions(report);
  std::ranges::move(model::describe_overflows(report), std::back_inserter(warnings));
  for (const auto& [reason, names] : substitutes) {
    warnings.push_back(
        fmt::format("a substitute was timed ({}){}", model::list_briefly(names), reason));
  }
  if (report.ledger.lost_too_many()) {
    warnings.push_back(fmt::format("{} of the calls were lost, and are in no chart; see the ledger",
                                   format_share(report.ledger.lost_share())));
  }
  if (report.ledger.kernel_skipped_too_many()) {
    warnings.push_back(fmt::format("the kernel skipped {}, so calls are missing",
                                   format_count(report.ledger.skipped_unseen, "probe")));
  }
  return warnings;
}

}  // namespace readlat::render::html
