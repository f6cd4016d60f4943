#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/counters/report.h"

namespace readlat::model {

/// Counters over time, in bounded memory: when the steps are too many, neighbours become one.
///
/// Steps lie on the wall clock, so runs of the same time add up. A step ends wherever an interval
/// of any run does, and an interval's counts are spread evenly over its steps.
class CounterTimeline {
 public:
  static constexpr size_t kMaxSteps = 600;
  /// Further rows are left out.
  static constexpr size_t kMaxRows = 2048;
  /// With many rows there are fewer steps, so that rows times steps stay below this.
  static constexpr size_t kMaxCells = 100'000;

  struct Step {
    /// Milliseconds since 1970.
    double start_ms = 0;
    double end_ms = 0;
    /// How many runs were counting, on average.
    double runs = 1;
    /// It has all rows, and each one's exact_value() is its count in the step.
    CounterReport report;
  };

  /// The intervals are of one series_of().
  void add(const CounterReport& interval);

  size_t size() const { return slices_.size(); }
  Step step(size_t index) const;

  /// Only what names them is set. They have the order of a step's rows.
  std::vector<CounterRow> rows() const;
  bool lacks_rows() const { return lacks_rows_; }
  /// Some steps hold several intervals of one run.
  bool is_coarse() const { return is_coarse_; }
  size_t runs() const { return run_ends_.size(); }
  const std::set<std::string>& hosts() const { return hosts_; }

 private:
  /// One row in one step. A new one is that of a row in which nothing ran.
  struct Cell {
    /// For a snapshot, the sum of each reading times its seconds.
    double events = 0;
    double enabled_ns = 0;
    double running_ns = 0;
    /// The time for which the count is unknown, and the index of the reason.
    double missed_seconds = 0;
    uint32_t reason = 0;
    bool counted = false;

    void add(const Cell& more);
  };

  struct Slice {
    double start_ms = 0;
    double end_ms = 0;
    /// The time that any run covers, and the sum of the times of all runs.
    double seconds = 0;
    double run_seconds = 0;
    /// By the rows' numbers. Rows that came later have none.
    std::vector<Cell> cells;

    /// The even share of the time from `from_ms` to `to_ms`.
    Slice part(double from_ms, double to_ms) const;
  };

  Slice slice_of(const CounterReport& interval);
  uint32_t number_reason(const std::string& reason);
  /// Makes a step start at `ms`, if one lies across it. Returns the first step from `ms` on.
  size_t cut_at(double ms);
  void add_other_run(Slice& slice, const Slice& other);
  void join_shortest_pair();
  CounterRow row_in(const Slice& slice, size_t number) const;

  std::vector<Slice> slices_;
  std::vector<CounterRow> rows_;
  /// The rows' numbers, with those of one cgroup and CPU next to each other.
  std::vector<size_t> order_;
  /// By a row's shape, and how many like it come before it in a report.
  std::map<std::pair<std::string, size_t>, size_t> numbers_;
  std::vector<std::string> reasons_;
  /// Where each run's last interval ended.
  std::map<std::string, double> run_ends_;
  std::set<std::string> hosts_;
  bool lacks_rows_ = false;
  bool is_coarse_ = false;
};

}  // namespace readlat::model
