#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "model/latency/report.h"

namespace readlat::model {

/// The sum of the latest intervals of `top`. A step adds one interval and takes the oldest off
/// again, so its cost does not grow with the length of the window.
class TopWindow {
 public:
  /// It keeps the number of intervals that comes closest to `seconds`, and at least one.
  explicit TopWindow(double seconds) : seconds_(seconds) {}
  TopWindow(const TopWindow&) = delete;
  TopWindow& operator=(const TopWindow&) = delete;

  void add(LatencyReport interval);

  /// Its rows, its ledger and its `info` cover the window. The rest is that of the last interval.
  const LatencyReport& sum() const { return sum_; }

 private:
  /// What one interval added to a row.
  struct Part {
    uint64_t interval;
    Row row;
  };

  void drop_parts_before(uint64_t interval);
  static void take_off_first(std::vector<Part>& parts, Row& sum);

  double seconds_;
  LatencyReport sum_;
  /// For each row of `sum_`, the oldest first.
  std::unordered_map<const Row*, std::vector<Part>> parts_;
  /// The length and the ledger of each interval in the window.
  std::deque<double> lengths_;
  std::deque<Ledger> ledgers_;
  uint64_t intervals_ = 0;
};

}  // namespace readlat::model
