// The data of the charts that script/counters.js draws.
#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/units.h"
#include "model/counters/derived.h"
#include "model/merge.h"
#include "render/counters.h"
#include "render/html/document.h"
#include "render/html/sections.h"

namespace readlat::render::html {
namespace {

/// Keeps the page small.
double six_digits(double value) {
  return std::strtod(fmt::format("{:.6g}", value).c_str(), nullptr);
}

std::string chart_name(const model::CounterRow& row) {
  return counter_label(row) + (row.cpu ? " on " + cpu_name(row) : "") +
         (row.cgroup ? " in " + *row.cgroup : "");
}

/// One figure of one row, in each step.
struct CounterChart {
  std::string unit;
  /// A step has its figure, its count and the share that was measured; or why it has no figure.
  nlohmann::json steps = nlohmann::json::array();
  bool has_figures = false;

  void add(const model::CounterRow& row, const std::optional<model::Derived>& figure) {
    if (!figure)
      return steps.push_back(row.counted() ? "there is nothing to divide it by" : row.reason);
    unit = figure->unit;
    has_figures = true;
    const double count =
        row.scale == 1 ? std::round(row.exact_value() * 100) / 100 : six_digits(row.exact_value());
    steps.push_back({six_digits(figure->value), count, six_digits(row.share())});
  }
};

struct RowCharts {
  /// Its rate, or the readings of a snapshot.
  CounterChart own;
  /// Such as instructions per cycle.
  CounterChart ratio;

  void add(const model::CounterRow& row, const std::optional<model::Derived>& derived,
           double seconds) {
    std::optional<model::Derived> figure;
    if (row.counted()) {
      figure =
          row.snapshot ? model::Derived{row.exact_value(), row.unit} : model::rate_of(row, seconds);
    }
    own.add(row, figure);
    ratio.add(row, figure && derived && derived->unit != figure->unit ? derived : std::nullopt);
  }
};

std::string timeline_notes(const model::CounterTimeline& timeline) {
  std::string text = "In a hatched interval nothing was counted; its readout gives the reason.";
  if (timeline.runs() > 1) {
    text +=
        " Runs of the same time are added up, with each interval's count spread evenly over it.";
  }
  if (timeline.is_coarse()) {
    text += fmt::format(" Intervals are joined into {}.", format_count(timeline.size(), "step"));
  }
  if (timeline.lacks_rows()) {
    text += fmt::format(" Only the first {} are drawn.",
                        format_count(model::CounterTimeline::kMaxRows, "counter"));
  }
  return element("p", text);
}

}  // namespace

std::string counter_charts_section(const model::CounterTimeline& timeline) {
  if (timeline.size() < 2) return "";
  const auto rows = timeline.rows();
  const double origin_ms = timeline.step(0).start_ms;
  const auto since_origin = [origin_ms](double ms) {
    return std::round((ms - origin_ms) * 100) / 100;
  };
  std::vector<RowCharts> of_row(rows.size());
  nlohmann::json data{{"originMs", origin_ms},
                      {"merged", timeline.runs() > 1},
                      {"charts", nlohmann::json::array()}};
  for (size_t index = 0; index < timeline.size(); ++index) {
    const auto [start_ms, end_ms, runs, report] = timeline.step(index);
    data["steps"].push_back({since_origin(start_ms), since_origin(end_ms), six_digits(runs)});
    const auto derived = model::derive(report);
    for (size_t i = 0; i < rows.size(); ++i)
      of_row[i].add(report.rows[i], derived[i], report.info.seconds);
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    for (CounterChart* chart : {&of_row[i].own, &of_row[i].ratio}) {
      if (!chart->has_figures) continue;
      data["charts"].push_back({{"name", chart_name(rows[i])},
                                {"unit", chart->unit},
                                {"countUnit", rows[i].unit},
                                {"snapshot", rows[i].snapshot},
                                {"steps", std::move(chart->steps)}});
    }
  }
  if (data["charts"].empty()) return "";
  const auto json = data.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return section(
      "Counters over time",
      (timeline.runs() > 1 ? format_count(timeline.runs(), "run") + " with intervals, on "
                           : "on ") +
          model::list_briefly({timeline.hosts().begin(), timeline.hosts().end()}),
      "<div class=\"counter-charts\">" + data_block("counters", json) + "</div>" +
          timeline_notes(timeline));
}

}  // namespace readlat::render::html
