#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/counters/report.h"
#include "model/merge.h"

namespace readlat::model {

/// A text that is equal for rows that count the same thing.
std::string shape_of(const CounterRow& row);

/// A text that is equal for reports whose rows count the same things, in the same order.
std::string shape_of(const CounterReport& report);

/// A text that is equal for all reports of one run. It takes in only the first cgroup, since an
/// interval may lack the others.
std::string series_of(const CounterReport& report);

/// Adds up runs of one shape, or intervals of one series. An event that one run did not count has
/// no sum: a part of it would pass for the whole, and make every ratio wrong.
class CounterSum {
 public:
  explicit CounterSum(SumOf parts = SumOf::kRuns) : parts_(parts) {}

  void add(const CounterReport& report);
  CounterReport result(const RunInfo& info) const;

 private:
  SumOf parts_;
  size_t reports_ = 0;
  bool cut_off_ = false;
  uint64_t repeats_ = 1;
  std::set<std::string> subjects_;
  std::vector<CounterRow> rows_;
  /// Indices into rows_, by a row's shape and how many like it come before it in a report.
  std::map<std::pair<std::string, size_t>, size_t> places_;
  /// For each row, the reports that counted it, or had nothing to count.
  std::vector<size_t> counted_;
};

}  // namespace readlat::model
