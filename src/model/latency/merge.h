#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/latency/report.h"
#include "model/merge.h"

namespace readlat::model {

/// A text that is the same for all reports of one run: their keys and targets.
std::string shape_of(const LatencyReport& report);

/// Adds `row` to the row `id`. A row without calls has no say in which figures the sum has.
void merge_row(LatencyReport::Rows& rows, RowId id, const Row& row);

void merge_ledger(Ledger& sum, const Ledger& more, SumOf parts);

/// Gives the id that a row has once its report, whose keys are `from`, is regrouped by `by`.
class Regrouping {
 public:
  Regrouping(const std::vector<std::string>& from, const std::vector<std::string>& by,
             std::string host)
      : positions_(key_positions(from, by)), host_position_(from.size()), host_(std::move(host)) {}

  RowId operator()(const RowId& id) const;

 private:
  std::vector<size_t> positions_;
  size_t host_position_;
  std::string host_;
};

/// The same calls in a row for each value of `by`. That may hold the report's own keys, and
/// "host"; any other is an error.
LatencyReport regroup(const LatencyReport& report, const std::vector<std::string>& by);

/// Leaves at most `most` rows with keys of their own. Those with the least time go to overflow
/// rows.
void keep_top_rows(LatencyReport& report, size_t most);

/// What makes two targets the same thing. A kernel function is one thing under fentry and kprobe;
/// a substitute is never what it stands in for.
Target identity_of(const Target& target);

/// Adds up reports, bucket by bucket, under the keys that all of them have.
/// A figure that one of them did not measure has no value in the sum.
/// Runs of `top` can only be added to others of their kind.
class LatencySum {
 public:
  explicit LatencySum(SumOf parts = SumOf::kRuns) : parts_(parts) {}

  void add(const LatencyReport& report);

  size_t rows() const { return sum_.rows.size(); }
  LatencyReport result(const RunInfo& info) const;

 private:
  /// How one identity was timed in the reports.
  struct Methods {
    std::set<std::string> backends;
    std::set<std::string> reasons;
  };

  void add_target(const Target& target);
  void add_calls(const LatencyReport& report);
  Target described(Target identity) const;

  SumOf parts_;
  bool empty_ = true;
  /// The targets in this report are those that identity_of() gives.
  LatencyReport sum_;
  std::map<Target, Methods> methods_;
  /// The calls and the time of all rows. While these fit in 64 bits, every sum of rows does.
  uint64_t all_calls_ = 0;
  uint64_t all_ns_ = 0;
  uint64_t all_lost_ns_ = 0;
  /// The length of the shortest list of slowest calls. Past it, a report may lack a slower call.
  size_t most_slowest_ = SIZE_MAX;
  /// Whether any report had `slowest_not_idle`.
  bool lists_not_idle_ = false;
};

}  // namespace readlat::model
