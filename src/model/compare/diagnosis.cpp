#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "model/compare/causes.h"
#include "model/compare/rows.h"
#include "model/latency/merge.h"
#include "model/latency/stacks.h"
#include "model/top/ranking.h"

// Decides which calls changed. causes.h then says why.
namespace readlat::model {
namespace {

/// As kLeastFactor, for the tail, which varies more from run to run.
constexpr double kLeastTailFactor = 2;
/// The tails that are tried after the run's own, by the percentiles at which they begin.
constexpr std::array kOtherTails{0.9, 0.999};
/// If a tail shows no cause, it is tried without this share of its slowest calls. One stall can
/// outweigh all the others.
constexpr double kStallsOfTail = 0.1;

/// Where the calls are too few to bound p99 or to prove a cause, one that grew tenfold in three of
/// them is named.
constexpr Evidence kTentativeEvidence{.least_factor = 10, .risk = 0.07};

/// The rows of both runs that one diagnosis is about.
struct Subject {
  RowId id;
  Sides<RowEntries> rows;
  /// The figures whose checks failed. They are explained however little they changed.
  std::vector<std::string> failed;
};

bool is_explained(const LatencyReport& report) {
  return std::ranges::any_of(report.rows,
                             [](auto& row) { return row.second.breakdown.has_value(); });
}

/// Without targets, top has rows of unrelated programs, whose sum says nothing.
bool is_survey(const LatencyReport& report) {
  return report.top && !report.top->has_targets && !report.by.empty();
}

bool has_delays(const RowEntries& rows) {
  return std::ranges::any_of(rows, [](auto* row) { return row->second.delays.has_value(); });
}

bool has_cells(const RowEntries& rows) {
  return std::ranges::any_of(rows, [](auto* row) {
    return row->second.breakdown && !row->second.breakdown->cells.empty();
  });
}

/// 1 if the figure surely grew by `factor`, -1 if it surely shrank by that, and otherwise 0.
int direction_of(const Estimate& before, const Estimate& after, double factor) {
  if (before.high && after.low && *after.low > *before.high * factor) return 1;
  return before.low && after.high && *before.low > *after.high * factor ? -1 : 0;
}

/// How much a shift tells, from least to most.
enum class Worth {
  kNoCause,
  kMaybeMachine,
  /// Time on the CPU, which the samples do not place in any function.
  kUnplaced,
  kPlaced,
};

Worth worth_of(const Shift& shift) {
  if (shift.main_cause() == nullptr) return Worth::kNoCause;
  const TimeCause* own = shift.own_cause();
  if (own == nullptr) return Worth::kMaybeMachine;
  const bool is_placed = own->kind != Cause::kOnCpu || own->is_own_code || !own->path.empty();
  return is_placed ? Worth::kPlaced : Worth::kUnplaced;
}

/// About twice as many calls, which include the given ones.
Ranks widened(const Ranks& ranks) {
  if (ranks.from == 0) return kAllCalls;
  const double from = 1 - 2 * (1 - ranks.from);
  return {from < kTypicalCalls.to ? 0 : from, ranks.to};
}

/// Leaves the first of the shifts that tell most.
void keep_best(std::vector<Shift>& shifts) {
  std::ranges::stable_sort(shifts, std::greater(), worth_of);
  shifts.resize(std::min<size_t>(shifts.size(), 1));
}

class Diagnoser {
 public:
  Diagnoser(const PairedRuns& runs, const Subject& subject, std::vector<std::string> free_keys)
      : subject_(subject),
        free_keys_(std::move(free_keys)),
        tail_(runs.reports[kAfter].tail),
        targets_{subject.id.target, subject.id.target},
        from_cells_(std::ranges::all_of(subject.rows, has_cells)) {
    for (const auto& [before, after] : runs.targets) {
      if (after == subject.id.target.name) targets_[kBefore].name = before;
    }
    for (const size_t side : kSides) {
      for (const auto* row : subject.rows[side]) calls_[side].merge(row->second.latency);
    }
  }

  bool from_cells() const { return from_cells_; }

  bool too_few_calls() const {
    return std::min(calls_[kBefore].count(), calls_[kAfter].count()) < kCallsNeededForMean;
  }

  std::vector<Shift> shifts() const {
    std::vector<Shift> found;
    if (calls_[kBefore].empty() || calls_[kAfter].empty()) return found;
    const int mean = mean_direction(has_failed("mean") ? 1 : kLeastFactor);
    if (!from_cells_) {
      add_shift(kAllCalls, subject_.failed.empty() ? mean : 1, found);
      return found;
    }
    const int median = percentile_direction(0.5, kLeastFactor);
    const int most = median != 0 ? median : percentile_direction(0.9, kLeastFactor);
    if (most != 0 && (most == mean_direction(1) || too_few_calls()))
      add_shift(kAllCalls, most, found);
    // The mean may be that of a few stalls, which say nothing of the median.
    if (std::ranges::none_of(found, &Shift::own_cause)) add_shift(kTypicalCalls, median, found);
    keep_best(found);
    add_tail(found, kLeastTailFactor);
    // The mean can move although no percentile surely does.
    if (std::ranges::count(found, kAllCalls, &Shift::ranks) == 0 &&
        std::ranges::none_of(found, &Shift::own_cause))
      add_shift(kAllCalls, mean, found);
    if (found.empty()) add_slight_tail(found);
    if (found.empty()) add_tentative_tail(found);
    if (!found.empty() && std::ranges::none_of(found, &Shift::main_cause))
      found[0] = tentative_shift(found[0].ranks, found[0].change()).value_or(found[0]);
    // Beside a cause, calls that moved for no known reason or with the machine only distract.
    std::ranges::stable_sort(found, std::greater(), worth_of);
    const Worth least =
        found.empty() ? Worth::kNoCause : std::min(worth_of(found[0]), Worth::kUnplaced);
    std::erase_if(found, [&](const Shift& shift) {
      return worth_of(shift) < least && subject_.failed.empty();
    });
    return found;
  }

  Sides<CallTime> times(const Ranks& ranks) const {
    Sides<CallTime> times;
    for (const size_t side : kSides) {
      const RowEntries& rows = subject_.rows[side];
      times[side] = from_cells_ ? time_of_cells(rank_cells(rows, ranks)) : time_of_delays(rows);
    }
    align(times, targets_);
    return times;
  }

  /// The first figure whose two values differ as much as a tail has to, though its bounds overlap.
  std::optional<UnprovenChange> unproven() const {
    if (calls_[kBefore].empty() || calls_[kAfter].empty()) return std::nullopt;
    for (const std::string figure : {"p50", "p99", "mean"}) {
      const auto share = percentile_share(figure);
      if ((share ? percentile_direction(*share, 1) : mean_direction(1)) != 0) continue;
      UnprovenChange change{figure};
      for (const size_t side : kSides) {
        const Histogram& calls = calls_[side];
        change.ns[side] =
            static_cast<double>(*(share ? calls.percentile_ns(*share) : calls.mean_ns()));
      }
      if (std::ranges::max(change.ns) > kLeastTailFactor * std::ranges::min(change.ns))
        return change;
    }
    return std::nullopt;
  }

  Shift shift_of(const Ranks& ranks, Evidence evidence = {}) const {
    if (!subject_.failed.empty()) evidence.least_factor = 1;
    const auto both = times(ranks);
    Shift shift{.ranks = ranks,
                .calls = {both[kBefore].calls, both[kAfter].calls},
                .mean_ns = {both[kBefore].mean_ns, both[kAfter].mean_ns},
                .causes = changed_causes(both, targets_[kAfter], evidence)};
    for (TimeCause& cause : shift.causes) cause.too_few_samples &= from_cells_;
    if (!from_cells_ || shift.causes.empty()) return shift;
    const Sides<RankedCells> cells{rank_cells(subject_.rows[kBefore], ranks),
                                   rank_cells(subject_.rows[kAfter], ranks)};
    shift.value = changed_value(cells, free_keys_, shift);
    shift.counts = changed_counts(cells, shift);
    return shift;
  }

 private:
  bool has_failed(const char* figure) const {
    return std::ranges::count(subject_.failed, figure) > 0;
  }

  bool has_failed_at(double share) const {
    return std::ranges::any_of(subject_.failed, [share](const std::string& figure) {
      const auto own = percentile_share(figure);
      return own && std::max(*own, 0.5) == share;
    });
  }

  int mean_direction(double factor) const {
    if (factor == 1 && has_failed("mean")) return 1;
    return direction_of(estimate_mean(calls_[kBefore], kRiskOfNoise),
                        estimate_mean(calls_[kAfter], kRiskOfNoise), factor);
  }

  int percentile_direction(double share, double factor) const {
    if (has_failed_at(share)) return 1;
    return direction_of(estimate_percentile(calls_[kBefore], share, kRiskOfNoise),
                        estimate_percentile(calls_[kAfter], share, kRiskOfNoise), factor);
  }

  /// Adds nothing unless these calls moved in `direction`, as the figure did that they stand for.
  void add_shift(const Ranks& ranks, int direction, std::vector<Shift>& found) const {
    if (direction == 0) return;
    Shift shift = shift_of(ranks);
    if (shift.change() * direction > 0) found.push_back(with_place(std::move(shift)));
  }

  /// More calls have more samples, which may place a time on the CPU that those of `shift` cannot.
  Shift with_place(Shift shift) const {
    if (!from_cells_ || worth_of(shift) != Worth::kUnplaced) return shift;
    for (Ranks ranks = shift.ranks; ranks != kAllCalls;) {
      ranks = widened(ranks);
      Shift wider = shift_of(ranks);
      if (wider.change() * shift.change() > 0 && worth_of(wider) == Worth::kPlaced &&
          wider.own_cause()->kind == Cause::kOnCpu)
        return wider;
    }
    return shift;
  }

  /// A tail that moved by less than kLeastTailFactor counts only if a place in the code explains
  /// it.
  void add_slight_tail(std::vector<Shift>& found) const {
    add_tail(found, kLeastFactor);
    std::erase_if(found, [](const Shift& shift) { return worth_of(shift) != Worth::kPlaced; });
  }

  /// Nothing unless these calls moved as `change` did, for a cause that is not the machine.
  std::optional<Shift> tentative_shift(const Ranks& ranks, double change) const {
    Shift shift = shift_of(ranks, kTentativeEvidence);
    if (shift.change() * change <= 0 || shift.main_cause() == nullptr ||
        shift.causes[0].may_be_machine)
      return std::nullopt;
    shift.is_tentative = true;
    shift.counts.clear();
    return shift;
  }

  void add_tentative_tail(std::vector<Shift>& found) const {
    const auto change = unproven();
    if (!change || change->figure != "p99") return;
    if (auto shift = tentative_shift({*percentile_share(change->figure), 1},
                                     change->ns[kAfter] - change->ns[kBefore]))
      found.push_back(std::move(*shift));
  }

  std::vector<double> tail_starts() const {
    std::vector<double> starts;
    for (const auto& figure : subject_.failed) {
      if (const auto share = percentile_share(figure); share > 0.5) starts.push_back(*share);
    }
    double share = tail_.share;
    if (tail_.over_ns) {
      const auto over = [this](const Histogram& calls) {
        return ratio(calls.count_above(bucket_for(*tail_.over_ns)), calls.count());
      };
      share = std::min(std::max(over(calls_[kBefore]), over(calls_[kAfter])), 0.5);
    }
    if (share > 0) starts.push_back(1 - share);
    starts.insert(starts.end(), kOtherTails.begin(), kOtherTails.end());
    return starts;
  }

  /// Adds the first tail that moved for a known cause, unless `found` has said the same.
  void add_tail(std::vector<Shift>& found, double factor) const {
    std::vector<Shift> tails;
    for (const double start : tail_starts()) {
      const int direction = percentile_direction(start, factor);
      for (const double end : {1.0, 1 - (1 - start) * kStallsOfTail}) {
        if (std::ranges::count(tails, Worth::kPlaced, worth_of) == 0)
          add_shift({start, end}, direction, tails);
      }
    }
    keep_best(tails);
    if (tails.empty()) return;
    if (!found.empty() && (tails[0].main_cause() == nullptr ||
                           (found[0].ranks == kAllCalls && !adds_to(found[0], tails[0]))))
      return;
    found.push_back(std::move(tails[0]));
  }

  /// Whether the tail went the other way than all calls did, or much further.
  bool adds_to(const Shift& whole, const Shift& tail) const {
    if (worth_of(tail) > worth_of(whole)) return true;
    const auto growth = [](const Shift& shift) {
      return std::log((shift.mean_ns[kAfter] + 1) / (shift.mean_ns[kBefore] + 1));
    };
    if (whole.change() * tail.change() < 0) return true;
    const auto chief = [](const Shift& shift) {
      const TimeCause& cause = shift.own_cause() != nullptr ? *shift.own_cause() : shift.causes[0];
      return std::pair(cause.kind, cause.path);
    };
    if (chief(whole) == chief(tail)) return false;
    return has_failed_at(tail.ranks.from) ||
           std::abs(growth(tail)) > std::abs(growth(whole)) + std::log(kLeastTailFactor);
  }

  const Subject& subject_;
  /// The keys in which the subject's rows differ.
  std::vector<std::string> free_keys_;
  Tail tail_;
  Sides<Target> targets_;
  bool from_cells_;
  Sides<Histogram> calls_;
};

/// A subject for each row, or with `whole_targets` for each target.
std::map<RowId, Subject> subjects_of(const PairedRuns& runs, const Comparison& result,
                                     bool whole_targets) {
  const auto identity = [whole_targets](const RowId& id) {
    if (whole_targets) return RowId{.target = identity_of(id.target)};
    return RowId{identity_of(id.target), id.other, id.key};
  };
  std::map<RowId, Subject> subjects;
  for (const size_t side : kSides) {
    for (const auto& entry : runs.reports[side].rows) {
      if (entry.second.latency.empty()) continue;
      Subject& subject = subjects[identity(entry.first)];
      subject.id = whole_targets ? RowId{.target = entry.first.target} : entry.first;
      subject.rows[side].push_back(&entry);
    }
  }
  for (const RowChange& row : result.rows) {
    const auto subject = subjects.find(identity(row.id));
    if (subject == subjects.end() || (whole_targets && !row.by.empty())) continue;
    for (const Check& check : row.checks) {
      if (check.verdict == Verdict::kFail && check.gate.figure != "calls")
        subject->second.failed.push_back(check.gate.figure);
    }
  }
  return subjects;
}

bool has_causes(const Subject& subject) {
  return std::ranges::all_of(subject.rows, has_cells) ||
         std::ranges::all_of(subject.rows, has_delays);
}

/// A row of `top` that only one run has, and that lost enough time to matter.
bool is_lone_delay(const Subject& subject) {
  if (subject.rows[kBefore].empty() == subject.rows[kAfter].empty()) return false;
  const auto& delays =
      subject.rows[subject.rows[kBefore].empty() ? kAfter : kBefore][0]->second.delays;
  return delays && delays->lost_ns >= kLeastSumNs;
}

void add_explained_stacks(const Diagnoser& diagnoser, const Diagnosis& diagnosis,
                          Sides<Profile>& stacks, Sides<double>& calls) {
  const Ranks ranks = diagnosis.shifts.empty() ? kAllCalls : diagnosis.shifts[0].ranks;
  const auto times = diagnoser.times(ranks);
  const auto root = diagnosis.id.target.name + (ranks == kAllCalls ? "" : ", " + ranks.words());
  for (const size_t side : kSides) {
    add_stacks(times[side], root, stacks[side]);
    calls[side] += times[side].calls;
  }
}

/// The shifts of the targets whose latency changed as a whole.
using TargetShifts = std::map<Target, std::vector<Shift>>;

TargetShifts diagnose_targets(const PairedRuns& runs, Comparison& result) {
  TargetShifts changed;
  Sides<Profile> stacks;
  Sides<double> calls{};
  for (const auto& [id, subject] : subjects_of(runs, result, true)) {
    if (!has_causes(subject)) continue;
    const Diagnoser diagnoser(runs, subject, runs.reports[kAfter].by);
    const Diagnosis& diagnosis =
        result.diagnoses.emplace_back(Diagnosis{.id = subject.id,
                                                .shifts = diagnoser.shifts(),
                                                .too_few_calls = diagnoser.too_few_calls(),
                                                .unproven = diagnoser.unproven()});
    if (!diagnosis.shifts.empty()) changed[id.target] = diagnosis.shifts;
    if (diagnoser.from_cells()) add_explained_stacks(diagnoser, diagnosis, stacks, calls);
  }
  if (stacks[kAfter].rows.empty()) return changed;
  for (const size_t side : kSides) {
    stacks[side].info = runs.reports[side].info;
    stacks[side].sampling = {.event = "latency_per_call", .unit = "ns"};
    stacks[side].ledger_of_calls = runs.reports[side].ledger;
    stacks[side].explained_calls =
        format_count(static_cast<uint64_t>(std::round(calls[side])), "call");
    if (std::ranges::count(stacks[side].frames, kUndividedLeaf, &Frame::function) > 0)
      *stacks[side].explained_calls += ", with too few samples to say which code they ran";
    normalize(stacks[side]);
  }
  result.stacks = std::move(stacks);
  return changed;
}

/// Whether one of the shifts names a key of the row as its value.
bool names_row(const std::vector<Shift>& shifts, const Diagnosis& row) {
  return std::ranges::any_of(shifts, [&row](const Shift& shift) {
    for (size_t i = 0; shift.value && i < std::min(row.by.size(), row.id.key.size()); ++i) {
      const auto& [name, value] = shift.value->value;
      if (row.by[i] == name && key_text(row.id.key[i]) == value) return true;
    }
    return false;
  });
}

/// The rows of a target that changed as a whole, other than those that failed a check.
struct RowsOfTarget {
  /// Those that changed for a cause of their own.
  std::vector<Diagnosis> moved;
  /// How many did not, though they have enough calls to show it.
  size_t steady = 0;

  void add(Diagnosis row) {
    if (std::ranges::any_of(row.shifts, &Shift::own_cause)) {
      moved.push_back(std::move(row));
    } else if (!row.too_few_calls) {
      ++steady;
    }
  }
};

/// That of a target's only row says the same.
void drop_diagnosis_of(const Target& target, Comparison& result) {
  std::erase_if(result.diagnoses, [&target](const Diagnosis& diagnosis) {
    return diagnosis.by.empty() && diagnosis.id.target == target;
  });
}

/// A row gets its own diagnosis if it failed a check, or if it changed and its target's diagnosis
/// does not cover that. It does if it names the row, or if most rows moved.
void diagnose_rows(const PairedRuns& runs, const TargetShifts& changed, Comparison& result) {
  const bool of_top = runs.reports[kBefore].top && runs.reports[kAfter].top;
  std::map<Target, RowsOfTarget> of_changed;
  const auto subjects = subjects_of(runs, result, false);
  std::map<Target, size_t> row_counts;
  for (const auto& [id, subject] : subjects) ++row_counts[id.target];
  for (const auto& [id, subject] : subjects) {
    const bool is_lone = of_top && is_lone_delay(subject);
    if (!is_lone && (!has_causes(subject) || runs.reports[kAfter].by.empty())) continue;
    const Diagnoser diagnoser(runs, subject, {});
    auto shifts = is_lone ? std::vector{diagnoser.shift_of(kAllCalls)} : diagnoser.shifts();
    if (std::ranges::none_of(shifts, &Shift::main_cause) && subject.failed.empty()) shifts.clear();
    Diagnosis row{subject.id, runs.reports[kAfter].by, std::move(shifts), diagnoser.too_few_calls(),
                  diagnoser.unproven()};
    if (changed.contains(id.target) && subject.failed.empty()) {
      of_changed[id.target].add(std::move(row));
    } else if (!row.shifts.empty() || is_survey(runs.reports[kAfter])) {
      if (row_counts[id.target] == 1) drop_diagnosis_of(row.id.target, result);
      // A survey has no diagnosis of a whole target, which would say that nothing changed.
      result.diagnoses.push_back(std::move(row));
    }
  }
  for (auto& [target, rows] : of_changed) {
    if (rows.moved.size() > rows.steady) continue;
    for (Diagnosis& row : rows.moved) {
      if (!names_row(changed.at(target), row)) result.diagnoses.push_back(std::move(row));
    }
  }
}

void note_missing_causes(const PairedRuns& runs, Comparison& result) {
  for (const size_t side : kSides) {
    const LatencyReport& report = runs.reports[side];
    if (!is_explained(report)) continue;
    if (!is_explained(runs.reports[1 - side])) {
      result.notes.push_back(fmt::format(
          "only the run {} has --explain, so diff cannot say which cause changed. Record both "
          "with it",
          kSideNames[side]));
      return;
    }
    uint64_t calls = 0;
    uint64_t ns = 0;
    for (const auto& [id, row] : report.rows) {
      if (!row.breakdown) continue;
      for (const auto& [cell_id, cell] : row.breakdown->cells) {
        calls += cell.count;
        ns += total_of(cell.ns);
      }
    }
    const Histogram all = report.total();
    if (calls >= all.count()) continue;
    calls = all.count() - calls;
    ns = all.sum_ns - std::min(ns, all.sum_ns);
    if (!too_many_missing(calls, all.count()) && !too_many_missing(ns, all.sum_ns)) continue;
    result.notes.push_back(fmt::format(
        "{}: --explain has no record of {}, with {} of the time, so the causes are of the others",
        kSideNames[side], format_count(calls, "call"), format_share(ratio(ns, all.sum_ns))));
  }
}

}  // namespace

std::string Ranks::words() const {
  if (from == 0)
    return to == 1 ? "the calls" : fmt::format("the fastest {:.3g}% of the calls", 100 * to);
  if (to == 1) return fmt::format("the slowest {:.3g}% of the calls", 100 * (1 - from));
  return fmt::format("the calls from p{:g} to p{:g}", 100 * from, 100 * to);
}

void diagnose(const PairedRuns& runs, Comparison& result) {
  const auto& [before, after] = runs.reports;
  note_missing_causes(runs, result);
  diagnose_rows(runs, is_survey(after) ? TargetShifts() : diagnose_targets(runs, result), result);
  std::ranges::stable_sort(result.diagnoses, std::greater(), [](const Diagnosis& diagnosis) {
    if (diagnosis.shifts.empty()) return 0.0;
    return std::abs(diagnosis.shifts[0].change()) * std::ranges::max(diagnosis.shifts[0].calls);
  });
  if (auto first = profile_by_stack(before), second = profile_by_stack(after); first && second) {
    result.stacks = {std::move(*first), std::move(*second)};
    pair_frames(*result.stacks);
  }
}

}  // namespace readlat::model
