#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "model/counters/derived.h"
#include "render/counters.h"
#include "render/html/parts.h"
#include "render/html/sections.h"

namespace readlat::render::html {
namespace {

using model::CounterRow;

std::string quantity(double value, const std::string& unit) {
  const auto number = value >= 1000 && value < 1e18 ? format_count(std::llround(value))
                                                    : fmt::format("{:.4g}", value);
  const bool attached = unit.empty() || unit.starts_with('%') || unit.starts_with('/');
  return number + (attached ? "" : " ") + unit;
}

Cell value_cell(const CounterRow& row) {
  if (!row.counted()) return missing_cell(model::status_name(row.status));
  if (row.spread) return number_cell(row.spread->mean, quantity(row.spread->mean, row.unit));
  if (row.scale == 1 && row.unit.empty()) return count_cell(row.tally.estimate);
  return number_cell(row.value(), quantity(row.value(), row.unit));
}

std::string counter_remark(const CounterRow& row, const std::optional<model::Derived>& figure) {
  if (!row.counted()) return row.reason;
  const auto text = figure ? quantity(figure->value, figure->unit) : "";
  return row.snapshot || row.share() >= 1 ? text : text + " (estimated)";
}

}  // namespace

std::string counters_section(const model::CounterReport& report) {
  const bool cgroups = std::ranges::any_of(report.rows, [](auto& row) { return bool(row.cgroup); });
  const bool cpus = std::ranges::any_of(report.rows, [](auto& row) { return bool(row.cpu); });
  std::vector<std::string> names{"event"};
  if (cgroups) names.emplace_back("cgroup");
  if (cpus) names.emplace_back("cpu");
  Table table(names, {"value", "measured"}, {"which means"});
  const auto figures = model::derive(report);
  for (size_t i = 0; i < report.rows.size(); ++i) {
    const auto& row = report.rows[i];
    std::vector<Cell> cells{text_cell(row.event + (row.user_only ? " (user mode only)" : ""))};
    if (cgroups) cells.push_back(text_cell(row.cgroup.value_or("")));
    if (cpus) cells.push_back(text_cell(row.cpu ? std::to_string(*row.cpu) : ""));
    cells.insert(
        cells.end(),
        {value_cell(row),
         row.counted() ? number_cell(row.share(), format_share(row.share())) : missing_cell(),
         text_cell(counter_remark(row, figures[i]) +
                   (row.spread ? ", " + spread_text(row, report.repeats) : ""))});
    table.add(cells);
  }
  return section("Counters",
                 fmt::format("{} on {}, {}{}", report.subject, report.info.host,
                             format_seconds(report.info.seconds),
                             report.repeats > 1 ? ", " + repeats_text(report) : ""),
                 table.html());
}

std::string events_section(const model::EventList& list) {
  Table table({"event", "PMU", "encoding", "unit", "CPUs", "opens", "counts"}, {});
  for (const auto& row : list.rows) {
    const bool valid = row.opens != model::EventRow::Opens::kInvalid;
    table.add({text_cell(row.name), text_cell(row.pmu),
               text_cell(valid ? fmt::format("{}:{}", row.type, configs_text(row)) : ""),
               text_cell(row.scale == 1 ? row.unit : fmt::format("{:g} {}", row.scale, row.unit)),
               text_cell(row.cpus), text_cell(valid ? opens_name(row.opens) : "no: " + row.problem),
               text_cell(row.meaning)});
  }
  return section("Events", "on " + list.info.host, table.html());
}

}  // namespace readlat::render::html
