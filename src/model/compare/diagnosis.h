#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/compare/confidence.h"
#include "model/explain/call_set.h"
#include "model/latency/report.h"

/// Why latencies differ between two runs. All times are means per call, in nanoseconds.
namespace readlat::model {

/// A part of the calls' time that has clearly changed. No two overlap.
struct TimeCause {
  Cause kind = Cause::kOnCpu;
  /// The frames below the target that lead to it, the outermost first.
  std::vector<std::string> path;
  /// It is the time on the CPU in the last frame itself, or in the target if there is none.
  bool is_own_code = false;
  /// It is all time on the CPU, for want of samples that divide it.
  bool too_few_samples = false;
  /// The machine alone can cause it: a wait for a CPU, interrupts, or all code running somewhat
  /// faster or slower.
  bool may_be_machine = false;
  Sides<double> ns{};
  /// The lesser of `ns` is only an upper bound, since that run could not place all of its time.
  bool lesser_is_bound = false;
  /// Of a wait: its stacks, wakers and holders, without ids. Each set stands for one call.
  Sides<CallSet> waits;

  size_t greater_side() const { return ns[kAfter] > ns[kBefore] ? kAfter : kBefore; }
  double change() const { return ns[kAfter] - ns[kBefore]; }
};

/// A value whose calls hold most of a change. The figures are of all calls that have it.
struct ValueChange {
  NamedValue value;
  /// Nothing where no such call was seen.
  Sides<std::optional<double>> mean_ns;
  Sides<double> share_of_calls{};
};

/// A count per call that has moved with the latency.
struct CountChange {
  std::string name;
  Sides<double> per_call{};
};

/// The calls from one rank to another, as shares of all calls counted from the fastest.
struct Ranks {
  double from = 0;
  double to = 1;

  /// "the slowest 1% of the calls".
  std::string words() const;

  bool operator==(const Ranks&) const = default;
};
constexpr Ranks kAllCalls{0, 1};
constexpr Ranks kTypicalCalls{0, 0.5};

/// Calls that got slower or faster, and why.
struct Shift {
  Ranks ranks;
  /// One of them is 0 for a row of `top` that only the other run has.
  Sides<double> calls{};
  Sides<double> mean_ns{};
  /// The one that accounts for most of the change comes first.
  std::vector<TimeCause> causes;
  std::optional<ValueChange> value;
  /// The one that changed by the greatest factor comes first.
  std::vector<CountChange> counts;
  /// It rests on so few calls that it may be chance.
  bool is_tentative = false;

  double change() const { return mean_ns[kAfter] - mean_ns[kBefore]; }

  /// The first cause, if it changed in the same direction as the latency.
  const TimeCause* main_cause() const {
    return !causes.empty() && causes.front().change() * change() > 0 ? causes.data() : nullptr;
  }

  /// The first cause in that direction that the machine alone cannot be behind.
  const TimeCause* own_cause() const {
    for (const TimeCause& cause : causes) {
      if (!cause.may_be_machine && cause.change() * change() > 0) return &cause;
    }
    return nullptr;
  }
};

/// A figure that moved far, but by too few calls to rule out chance.
struct UnprovenChange {
  std::string figure;
  Sides<double> ns{};
};

/// For one row, or for all rows of a target.
struct Diagnosis {
  RowId id;
  /// The names of the id's keys. There are none for a whole target.
  std::vector<std::string> by;
  /// It is empty if the latency did not clearly change.
  std::vector<Shift> shifts;
  /// The calls are too few to tell whether it changed.
  bool too_few_calls = false;
  /// It says something only if there are no shifts.
  std::optional<UnprovenChange> unproven;
};

}  // namespace readlat::model
