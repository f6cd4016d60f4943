#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/compare/confidence.h"
#include "model/compare/diagnosis.h"
#include "model/compare/names.h"
#include "model/compare/profiles.h"
#include "model/runs.h"

namespace readlat::model {

/// "p99>10%": the figure must not have grown by more than this.
struct Gate {
  /// "p99", "mean", "calls", or a counter's event.
  std::string figure;
  /// 0.1 for 10%.
  double limit = 0;
};

/// Throws an Error with exit status 2.
Gate parse_gate(const std::string& text);

/// From best to worst.
enum class Verdict {
  kPass,
  /// The change is above the limit, but its lower bound is not.
  kUnproven,
  /// The runs cannot tell.
  kUnknown,
  kFail,
};
const char* verdict_name(Verdict verdict);

struct FigureChange {
  std::string name;
  /// "ns" for a latency.
  std::string unit;
  std::optional<Estimate> before;
  std::optional<Estimate> after;

  std::optional<Estimate> change() const;

  /// 1 for a latency that grew by over 10% even at its lower bound, -1 for the reverse, or 0.
  int clear_direction() const;
};

struct Check {
  Gate gate;
  Verdict verdict = Verdict::kPass;
  std::optional<Estimate> change;
  /// Why the verdict is kUnknown.
  std::string reason;
};

/// One distribution, or the counters of one CPU or cgroup, in both runs.
struct RowChange {
  /// For counters, the target is named "counters".
  RowId id;
  /// The names of the id's keys.
  std::vector<std::string> by;
  Histogram before;
  Histogram after;
  std::vector<FigureChange> figures;
  std::vector<Check> checks;

  Verdict worst() const;
};

struct Comparison {
  RunInfo before;
  RunInfo after;
  /// The worst verdict first, and then the greatest total time.
  std::vector<RowChange> rows;
  /// What has one name before and another after. All else in here has the names of the run after.
  std::vector<Pairing> pairings;
  /// Why latencies changed, where both runs have causes. The greatest change comes first.
  std::vector<Diagnosis> diagnoses;
  std::vector<ProfileChange> profiles;
  /// The calls' time by stack, if both runs have that key or --explain.
  std::optional<Sides<Profile>> stacks;
  ProfileScale scale = ProfileScale::kTotal;
  std::vector<std::string> notes;
  /// How to pair the rows that are in one run only. `notes` has it too.
  std::vector<std::string> advice;
  /// The probability that all the lower bounds which the checks use hold at once.
  static constexpr double kConfidence = 0.95;

  size_t count(Verdict verdict) const;
  size_t checks() const;
};

struct CompareOptions {
  /// "OLD=NEW": targets to pair, whatever their names. In runs without targets, they are files.
  std::vector<std::string> pairs;
  ProfileScale scale = ProfileScale::kTotal;
};

/// Throws if the runs have nothing to compare, or a gate names nothing in them.
Comparison compare(const Runs& before, const Runs& after, const std::vector<Gate>& gates,
                   const CompareOptions& options = {});

}  // namespace readlat::model
