#include "render/text/row_details.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "base/units.h"
#include "model/latency/stacks.h"
#include "render/text/delays.h"
#include "render/text/titles.h"
#include "render/words/labels.h"
#include "render/words/verdict.h"

namespace readlat::render {
namespace {

constexpr size_t kMaxChartsOnTerminal = 3;
/// A row with fewer calls, or with less of the time, gets no chart on a terminal.
constexpr uint64_t kFewestCallsForChart = 20;
constexpr double kLeastShareForChart = 0.05;
constexpr size_t kStackIndent = 4;

/// `earlier` is the number of rows before this one that have a chart.
bool gets_chart(const model::Histogram& calls, size_t earlier, uint64_t all_ns,
                const ShownRows& shown) {
  if (shown.style.charts) return earlier < *shown.style.charts;
  if (!shown.style.terminal || !shown.are_named()) return true;
  return shown.report.info.scope == model::Scope::kTotal && earlier < kMaxChartsOnTerminal &&
         calls.count() >= kFewestCallsForChart &&
         model::ratio(calls.sum_ns, all_ns) >= kLeastShareForChart;
}

std::string row_heading(const std::string& name, const model::Histogram& calls,
                        const ShownRows& shown) {
  const Style& style = shown.style;
  if (style.unit != ChartUnit::kNatural) {
    return fmt::format("@{}{}:\n", style.unit == ChartUnit::kMicroseconds ? "us" : "ms",
                       shown.are_named() ? "[" + name + "]" : "");
  }
  if (!shown.are_named()) return "";
  auto text = fitted_line(name + ": " + format_count(calls.count(), "call"), style);
  text.pop_back();
  return emphasised(text, style) + '\n';
}

std::string row_chart(const RowEntry& row, const ShownRows& shown) {
  const Style& style = shown.style;
  const auto& calls = row.second.latency;
  std::string text;
  if (shown.are_named() && style.unit == ChartUnit::kNatural)
    text = fitted_line(percentiles_line(calls), style);
  text += chart(calls, style.unit, style.colour, style.width());
  // Without keys, the lines for the whole target say the same.
  if (row.first.target.name == model::kRunqTarget && row.second.delays &&
      !shown.report.by.empty() && shown.rows.size() + shown.hidden > 1)
    text += cpu_holder_lines(*row.second.delays);
  return text;
}

/// The frames of a row's stack, from the leaf on. Off a terminal each has a line.
std::string stack_text(const model::RowId& id, const ShownRows& shown) {
  const auto& by = shown.report.by;
  const auto position = static_cast<size_t>(std::ranges::find(by, "stack") - by.begin());
  const auto key = id.has_given_up(position) ? std::nullopt : model::key_text(id.key[position]);
  if (!key) return "";
  std::vector<std::string> names;
  for (const auto& frame : model::frames_of(*key)) names.push_back(frame.name);
  if (shown.style.terminal) return wrapped(join(names, " < "), kStackIndent, shown.style.width());
  std::string text;
  for (const auto& name : names) text += std::string(kStackIndent, ' ') + name + '\n';
  return text;
}

std::string row_verdict_text(const RowEntry& row, const std::string& name, const ShownRows& shown) {
  if (shown.report.by.empty() || shown.rows.size() + shown.hidden == 1) return "";
  const auto target = std::ranges::find_if(
      shown.explained, [&](const auto& each) { return std::ranges::count(each.rows, &row) > 0; });
  if (target == shown.explained.end()) return "";
  const auto words = row_verdict(
      model::explain(*row.second.breakdown, target->explanation.asked, row.first.target), *target);
  return words.empty() ? "" : wrapped(name + ": " + words, 0, shown.style.width());
}

}  // namespace

RowDetails::RowDetails(const ShownRows& shown) {
  const uint64_t all_ns = shown.report.total().sum_ns;
  for (const RowEntry* row : shown.rows) {
    const auto name = join(shown.names(row->first), ", ");
    const auto& calls = row->second.latency;
    const bool charted = gets_chart(calls, max_charts_, all_ns, shown);
    max_charts_ += charted ? 1 : 0;
    details_.push_back({.heading = row_heading(name, calls, shown),
                        .chart = charted ? row_chart(*row, shown) : "",
                        .stack = stack_text(row->first, shown),
                        .verdict = row_verdict_text(*row, name, shown)});
  }
}

std::string RowDetails::text(size_t charts) const {
  std::string text;
  for (const auto& [heading, chart, stack, verdict] : details_) {
    const bool charted = charts > 0 && !chart.empty();
    charts -= charted ? 1 : 0;
    // A verdict starts with the row's name, so it needs no heading.
    const auto headed = (charted ? chart : "") + stack;
    const auto all = (headed.empty() ? "" : heading + headed) + verdict;
    if (!all.empty()) text += '\n' + all;
  }
  return text;
}

}  // namespace readlat::render
