#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/compare/rows.h"
#include "model/merge.h"
#include "readlat/error.h"

namespace readlat::model {
namespace {

/// A counter that ran for less of the time is an estimate, whose error nobody knows.
constexpr double kFullShare = 0.99;

struct Place {
  RowChange row;
  /// For each of the row's figures.
  std::vector<std::string> measures;
};
using Places = std::map<std::vector<KeyValue>, Place>;

/// A count of user mode only is another figure.
std::string name_of(const CounterRow& counter) {
  return counter.event + (counter.user_only ? ":u" : "");
}

Place& place_of(const CounterRow& counter, Places& places) {
  RowChange row{.id = {.target = {.name = "counters"}}};
  if (counter.cgroup) {
    row.by.emplace_back("cgroup");
    row.id.key.emplace_back(*counter.cgroup);
  }
  if (counter.cpu) {
    row.by.emplace_back("cpu");
    row.id.key.emplace_back(int64_t{*counter.cpu});
  }
  return places.try_emplace(row.id.key, Place{row}).first->second;
}

/// Why a report's counts may be too low; empty if they are whole.
std::string gap_in(const CounterReport& report) {
  if (report.cut_off) return "a run was cut off before its total";
  return report.info.missed_cpus.empty() ? "" : "a run missed a CPU that came online";
}

Estimate estimate_of(const CounterRow& counter, const CounterReport& report, double risk) {
  const double value = counter.exact_value();
  if (!gap_in(report).empty() || (!counter.snapshot && counter.share() < kFullShare)) {
    return {.value = value};
  }
  if (!counter.spread) return Estimate::exactly(value);
  return estimate_mean_of_runs(value, counter.spread->deviation, report.repeats, risk);
}

/// A check rests on one bound of each run, and the checks share the risk of a false alarm.
double risk_of_each_bound(const CounterReport& report, const std::vector<Gate>& gates) {
  size_t checks = 0;
  for (const auto& gate : gates) {
    for (const auto& row : report.rows) {
      checks += name_of(row) == gate.figure || row.measures == gate.figure ? 1 : 0;
    }
  }
  return (1 - Comparison::kConfidence) / (2 * static_cast<double>(std::max<size_t>(checks, 1)));
}

void add_counter(const CounterRow& counter, const CounterReport& report, double risk,
                 std::optional<Estimate> FigureChange::* side, Places& places) {
  auto& [row, measures] = place_of(counter, places);
  const auto name = name_of(counter);
  auto figure = std::ranges::find(row.figures, name, &FigureChange::name);
  if (figure == row.figures.end()) {
    figure = row.figures.insert(figure, {.name = name, .unit = counter.unit});
    measures.push_back(counter.measures);
  }
  if (counter.counted()) (*figure).*side = estimate_of(counter, report, risk);
}

std::string doubt_about(const FigureChange& figure, const std::string& gap) {
  if (!figure.before) return figure.after ? "not counted before" : "not counted";
  if (!figure.after) return "not counted after";
  if (!gap.empty()) return gap;
  return figure.before->bounded() && figure.after->bounded()
             ? ""
             : "counted for only a part of the time; count fewer events at once";
}

void apply_gate(const Gate& gate, const std::string& gap, Places& places) {
  std::set<std::string> names;
  bool applied = false;
  for (auto& [key, place] : places) {
    for (size_t i = 0; i < place.measures.size(); ++i) {
      const auto& figure = place.row.figures[i];
      names.insert(figure.name);
      if (figure.name != gate.figure && place.measures[i] != gate.figure) continue;
      place.row.checks.push_back(
          judge({figure.name, gate.limit}, figure, doubt_about(figure, gap)));
      applied = true;
    }
  }
  if (applied) return;
  throw Error(fmt::format("--fail-if: neither run counted '{}'", gate.figure),
              fmt::format("They have {}.", list_briefly({names.begin(), names.end()})), 2);
}

}  // namespace

void compare_counters(const std::vector<CounterReport>& before,
                      const std::vector<CounterReport>& after, const std::vector<Gate>& gates,
                      Comparison& result) {
  if (before.size() > 1 || after.size() > 1) {
    throw Error("a file holds runs of counters that are not merged",
                "Give diff one run on each side, or runs of the same events.");
  }
  Places places;
  const CounterReport& first = before.front();
  const CounterReport& second = after.front();
  const double risk = risk_of_each_bound(second, gates);
  for (const auto& row : first.rows) add_counter(row, first, risk, &FigureChange::before, places);
  for (const auto& row : second.rows) add_counter(row, second, risk, &FigureChange::after, places);
  if ((first.repeats > 1) != (second.repeats > 1)) {
    result.notes.emplace_back(
        "only one side was repeated with stat -r, so the bounds leave out how much the other "
        "varies");
  }
  const auto gap = gap_in(first).empty() ? gap_in(second) : gap_in(first);
  for (const auto& gate : gates) apply_gate(gate, gap, places);
  for (auto& [key, place] : places) result.rows.push_back(std::move(place.row));
}

}  // namespace readlat::model
