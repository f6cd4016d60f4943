#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/explain/call_set.h"
#include "model/explain/standouts.h"
#include "model/explain/tail.h"
#include "model/latency/report.h"

/// A breakdown, cut into the tail and the typical calls.
namespace readlat::model {

/// A call that did not block counts as slow if it takes this many times as long as a typical one.
/// A cold cache can cause less than that.
constexpr uint64_t kSlowFactor = 4;

enum class Finding {
  kTooFewCalls,
  kNoTail,
  /// The tail is calls that had nothing to do.
  kIdle,
  /// The tail is calls that ask for more bytes, and are no slower per byte.
  kLarger,
  kSlow,
};

/// "too_few_calls", "no_tail", "idle", "larger" or "slow".
const char* finding_name(Finding finding);

struct Explanation {
  /// Of a function's substitutes, this is the first.
  Target target;
  Tail asked;
  Finding finding = Finding::kTooFewCalls;
  /// The band's edge at which the tail begins.
  uint64_t threshold_ns = 0;
  /// The idle calls, if they are left out. `all`, `typical` and `tail` are without them.
  CallSet set_aside;
  std::set<CellId> cells_set_aside;
  CallSet all;
  /// The calls up to and including the median's band.
  CallSet typical;
  CallSet tail;
  /// The humps with enough calls or time to matter, the fastest first. No two overlap.
  std::vector<CallSet> humps;
  /// The values that set the tail apart, the best first. A target's take in the keys of its rows.
  std::vector<Standout> standouts;
  uint64_t unexplained = 0;

  /// The cause whose time has grown most from the typical call to the tail.
  Cause cause() const { return tail.causes_against(baseline()).front(); }

  bool has_tail() const { return finding > Finding::kNoTail; }

  /// The calls that the verdict is about: the tail, or all if there is none.
  const CallSet& subject() const { return has_tail() ? tail : all; }

  /// The calls that the tail is compared with. There are none if every call is in the tail.
  CallSet baseline() const { return tail.count == all.count ? CallSet{} : typical; }

  /// What subject() is compared with.
  CallSet subject_base() const { return has_tail() ? baseline() : CallSet{}; }

  /// It holds for that cell of each row that went into the breakdown, too.
  bool in_tail(const CellId& id) const;
};

Explanation explain(const Breakdown& breakdown, const Tail& tail, const Target& target = {});

/// The fewest calls that have a tail of this share.
uint64_t calls_needed(const Tail& tail);

/// All rows of one target. The substitutes for a function count as one.
struct TargetExplanation {
  std::string name;
  std::vector<const LatencyReport::Rows::value_type*> rows;
  Histogram latency;
  Explanation explanation;
};

using TargetExplanations = std::vector<TargetExplanation>;

/// The targets that have a breakdown, the worst first: those with slow calls, by the time that
/// these lose, then those with no tail, and last the idle ones.
TargetExplanations explain_targets(const LatencyReport& report);

}  // namespace readlat::model
