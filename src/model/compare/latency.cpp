#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/units.h"
#include "model/compare/rows.h"
#include "model/latency/merge.h"

namespace readlat::model {
namespace {

/// The same for a row in both runs, whatever their backends.
RowId joined_id(const RowId& id) {
  return {identity_of(id.target), id.other, id.key};
}

std::optional<Estimate> estimate_figure(const std::string& name, const Histogram& calls,
                                        double risk) {
  if (calls.empty()) return std::nullopt;
  if (name == "max") return Estimate{.value = static_cast<double>(calls.max_ns)};
  if (name == "mean") return estimate_mean(calls, risk);
  return estimate_percentile(calls, *percentile_share(name), risk);
}

/// The overflow rows of one run, which may hold calls of its other rows, or of rows that it lacks.
class OverflowRows {
 public:
  explicit OverflowRows(const LatencyReport& report) : keys_(report.by.size()) {
    for (const auto& [id, row] : report.rows) {
      if (row.partial) partial_.insert(joined_id(id));
      if (!id.other) continue;
      std::vector<bool> given_up(keys_);
      for (size_t i = 0; i < keys_; ++i) given_up[i] = id.has_given_up(i);
      calls_[given_up][without(given_up, id)] += row.latency.count();
    }
  }

  /// A row's count, with an upper bound that allows for those calls.
  Estimate count_of(const RowId& id, const Histogram& calls) const {
    uint64_t most = calls.count();
    if (!id.other && (calls.empty() || partial_.contains(joined_id(id)))) {
      for (const auto& [given_up, rows] : calls_) {
        if (const auto row = rows.find(without(given_up, id)); row != rows.end())
          most += row->second;
      }
    }
    const auto count = static_cast<double>(calls.count());
    return {count, count, static_cast<double>(most)};
  }

 private:
  RowId without(const std::vector<bool>& given_up, const RowId& id) const {
    RowId rest{.target = identity_of(id.target)};
    for (size_t i = 0; i < std::min(keys_, id.key.size()); ++i) {
      if (!given_up[i]) rest.key.push_back(id.key[i]);
    }
    return rest;
  }

  size_t keys_;
  std::set<RowId> partial_;
  /// By the keys that they have given up, and then by the others.
  std::map<std::vector<bool>, std::map<RowId, uint64_t>> calls_;
};

FigureChange figure_of(const std::string& name, const RowChange& row, double risk) {
  return {name, "ns", estimate_figure(name, row.before, risk),
          estimate_figure(name, row.after, risk)};
}

/// Describes a loss for which --strict would have failed the run. Empty if there is none.
std::string loss_in(const Ledger& ledger, const char* side) {
  if (!ledger.lost_too_many() && !ledger.kernel_skipped_too_many()) return "";
  // A skipped probe can also be a lost call, so the two shares must not be added.
  const auto skipped = static_cast<double>(ledger.skipped_unseen);
  const double share =
      std::max(ledger.lost_share(), skipped / (static_cast<double>(ledger.entered) + skipped));
  return fmt::format("{} of the calls {} were lost", format_share(share), side);
}

std::string shortage_in(const RowChange& row, const std::string& figure, double risk) {
  const uint64_t fewest = std::min(row.before.count(), row.after.count());
  if (fewest == 0) {
    return row.before.empty() ? (row.after.empty() ? "no calls" : "no calls before")
                              : "no calls after";
  }
  const auto share = percentile_share(figure);
  const uint64_t needed = share ? calls_needed(*share, risk) : kCallsNeededForMean;
  if (figure == "calls" || fewest >= needed) return "";
  return fmt::format("{} of the {} that it needs", format_count(fewest, "call"),
                     format_count(needed));
}

/// The mean per call of each -e event. Its spread is not known, so it has no bounds.
void add_events(const Row& row, std::optional<Estimate> FigureChange::* side,
                std::vector<FigureChange>& figures) {
  if (!row.events || row.events->calls == 0) return;
  for (const auto& [event, sum] : row.events->sums) {
    const auto name = event + " per call";
    auto figure = std::ranges::find(figures, name, &FigureChange::name);
    if (figure == figures.end()) figure = figures.insert(figure, {.name = name});
    if (sum) (*figure).*side = Estimate{.value = ratio(*sum, row.events->calls)};
  }
}

std::map<RowId, RowChange> join_rows(const LatencyReport& before, const LatencyReport& after,
                                     Comparison& result) {
  std::map<RowId, RowChange> rows;
  bool other_backend = false;
  for (const auto& [report, side] :
       {std::pair(&before, &RowChange::before), std::pair(&after, &RowChange::after)}) {
    for (const auto& [id, row] : report->rows) {
      if (row.latency.empty()) continue;
      const RowId identity = joined_id(id);
      auto& both = rows.try_emplace(identity, RowChange{.id = id, .by = before.by}).first->second;
      (both.*side).merge(row.latency);
      add_events(row, side == &RowChange::before ? &FigureChange::before : &FigureChange::after,
                 both.figures);
      if (both.id.target.backend == id.target.backend) continue;
      both.id.target.backend = identity.target.backend;
      other_backend = true;
    }
  }
  if (other_backend) {
    result.notes.emplace_back("the runs used different backends, whose own costs differ");
  }
  // Without a row, there would be no check to say that nothing was measured.
  if (rows.empty() && !before.targets.empty()) rows[{}].id.target = before.targets.front();
  return rows;
}

void note_running(const Ledger& ledger, const char* side, Comparison& result) {
  if (!too_many_missing(ledger.in_flight, ledger.entered)) return;
  result.notes.push_back(fmt::format("{}: {} of {} had not returned, and are in no figure", side,
                                     format_count(ledger.in_flight),
                                     format_count(ledger.entered, "call")));
}

void note_gaps(const LatencyReport& report, const char* side, Comparison& result) {
  if (report.top && !report.running.empty()) {
    result.notes.push_back(fmt::format("{}: the figures leave out {}", side,
                                       format_count(report.running.size(), "stuck call")));
  }
  for (const auto& line : describe_gaps(report))
    result.notes.push_back(fmt::format("{}: {}", side, line));
}

}  // namespace

void compare_latency(const PairedRuns& runs, bool cut_off, const std::vector<Gate>& gates,
                     Comparison& result) {
  const auto& [before, after] = runs.reports;
  auto rows = join_rows(before, after, result);
  std::string loss;
  for (const auto& text : {loss_in(before.ledger, "before"), loss_in(after.ledger, "after")}) {
    if (!text.empty()) result.notes.push_back(loss = text);
  }
  const auto leaves_out_idle = [](const LatencyReport& report) {
    return report.top && !report.top->has_targets;
  };
  if (leaves_out_idle(before) != leaves_out_idle(after)) {
    result.notes.emplace_back(
        "only one of the runs is of readlat top, which leaves out idle calls, and so they count "
        "different calls");
  } else if (before.ledger.dropped.conditions != after.ledger.dropped.conditions) {
    result.notes.emplace_back(
        "the runs have different --where conditions, and so count different calls");
  }
  for (const auto& [report, side] : {std::pair(&before, "before"), std::pair(&after, "after")}) {
    if (const size_t partial = report->partial_rows())
      result.notes.push_back(fmt::format("{}: {} may lack calls, which are in (other)", side,
                                         format_count(partial, "row")));
  }
  note_running(before.ledger, "before", result);
  note_running(after.ledger, "after", result);
  note_gaps(before, "before", result);
  note_gaps(after, "after", result);

  // A check rests on one bound of each run, and the checks share the risk of a false alarm.
  const auto checks = static_cast<double>(std::max<size_t>(rows.size() * gates.size(), 1));
  const double risk = (1 - Comparison::kConfidence) / (2 * checks);
  std::vector<std::string> names{"p50", "p90", "p99", "p99.9", "mean", "max"};
  for (const auto& gate : gates) {
    if (gate.figure != "calls" && std::ranges::count(names, gate.figure) == 0)
      names.push_back(gate.figure);
  }
  const Sides<OverflowRows> overflow{OverflowRows(before), OverflowRows(after)};
  for (auto& [id, row] : rows) {
    const auto events = std::exchange(row.figures, {});
    row.figures.push_back({"calls", "", overflow[kBefore].count_of(row.id, row.before),
                           overflow[kAfter].count_of(row.id, row.after)});
    for (const auto& name : names) row.figures.push_back(figure_of(name, row, risk));
    row.figures.insert(row.figures.end(), events.begin(), events.end());
    for (const auto& gate : gates) {
      auto shortage = shortage_in(row, gate.figure, risk);
      if (cut_off && gate.figure == "calls") shortage = "a run was cut off before its total";
      row.checks.push_back(judge(gate,
                                 *std::ranges::find(row.figures, gate.figure, &FigureChange::name),
                                 shortage.empty() ? loss : shortage));
    }
    result.rows.push_back(std::move(row));
  }
}

}  // namespace readlat::model
