#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace readlat::model {

enum class Scope { kInterval, kTotal };

/// One of the runs that a merged report holds.
struct RunPart {
  std::string id;
  std::string host;
  int64_t start_ms = 0;
  double seconds = 0;

  auto operator<=>(const RunPart&) const = default;
};

/// Where and when something was measured. Every kind of report starts with it.
struct RunInfo {
  Scope scope = Scope::kTotal;
  std::string host;
  std::string kernel;
  /// Milliseconds since 1970, in UTC.
  int64_t start_ms = 0;
  double seconds = 0;
  /// All reports of one run share this id. It is empty in a merge, and in files without one.
  std::string id;
  /// The runs that were merged into this report.
  std::vector<RunPart> parts;
  /// CPUs that came online during the run. Some of what ran there was not counted or sampled.
  std::set<int> missed_cpus;
};

/// Random, so that runs that start together on one host can be told apart.
std::string new_run_id();

/// "CPU 1 came online during the run, and some of what ran there is missing".
std::string describe_missed_cpus(const RunInfo& info);

/// The one rule for loss: a run's figures are not to be trusted if over 1% of what it should have
/// measured is `missing`. Warnings, --strict and diff all apply it.
inline bool too_many_missing(uint64_t missing, uint64_t all) {
  return missing > all / 100;
}

inline const char* scope_name(Scope scope) {
  return scope == Scope::kTotal ? "total" : "interval";
}

}  // namespace readlat::model
