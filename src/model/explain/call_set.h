#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/explain/breakdown.h"
#include "model/explain/wait_site.h"

namespace readlat::model {

/// An Activity, with both kinds of sleep as one.
enum class Cause { kOnCpu, kRunqueue, kBlocked, kIrq };
constexpr std::array kCauses = {Cause::kOnCpu, Cause::kRunqueue, Cause::kBlocked, Cause::kIrq};

Cause cause_of(Activity activity);
uint64_t time_in(const Split& split, Cause cause);

/// "on_cpu", "runqueue", "blocked" or "irq".
const char* cause_name(Cause cause);

/// The file of a shorter call is not kept.
constexpr uint64_t kShortestWithFileNs = 16'000;

/// A mean over the calls for which something was measured.
struct Mean {
  double sum = 0;
  uint64_t count = 0;

  void add(const std::optional<uint64_t>& value, uint64_t calls);
  std::optional<double> value() const;
};

/// A cell of a breakdown that outlives this, and whether its calls count as idle.
struct JudgedCell {
  const CellId& id;
  const Cell& cell;
  bool idle = false;
};

/// The calls of some cells, added up.
struct CallSet {
  struct Amount {
    uint64_t count = 0;
    uint64_t ns = 0;
  };

  uint64_t count = 0;
  Split ns{};
  /// The edges of the first and the last band. The upper one is exclusive.
  uint64_t from_ns = 0;
  uint64_t to_ns = 0;
  Mean page_faults;
  Mean context_switches;
  Mean bytes_asked;
  std::map<std::string, Mean> counters;
  std::map<Wait, uint64_t> waits;
  std::map<Sample, uint64_t> samples;
  std::map<std::string, Amount> files;
  std::map<Cause, uint64_t> causes;
  std::map<Bucket, Amount> bands;
  Amount idle;
  /// The calls whose values were looked at, and whether any of those was an argument.
  uint64_t inspected = 0;
  bool has_arguments = false;

  void add(const CellId& id, const Cell& cell, bool idle_calls = false);

  uint64_t total_ns() const { return total_of(ns); }

  /// These are 0 without calls.
  uint64_t mean_ns() const { return per_call(total_ns()); }
  uint64_t per_call(uint64_t sum) const { return count == 0 ? 0 : sum / count; }
  double share_of(Cause cause) const;

  /// How many of the calls spent most of their time on `cause`.
  uint64_t calls_with(Cause cause) const { return causes.contains(cause) ? causes.at(cause) : 0; }

  bool is_idle() const { return idle.ns > total_ns() / 2; }

  /// All causes, ordered by how much their time per call exceeds that in `base`.
  std::array<Cause, kCauses.size()> causes_against(const CallSet& base) const;

  /// Whether these calls take longer than `base` only because they ask for more bytes.
  bool is_simply_larger_than(const CallSet& base) const;

  /// The waits with their times, the longest first.
  std::vector<std::pair<Wait, uint64_t>> ranked_waits() const;
};

/// `part` over `whole`, or 0 if there is no whole.
double ratio(uint64_t part, uint64_t whole);

}  // namespace readlat::model
