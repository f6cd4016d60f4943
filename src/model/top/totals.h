#pragma once

#include <set>

#include "model/latency/report.h"

namespace readlat::model {

/// Adds up the intervals of `readlat top`, in memory that does not grow with the length of the run.
/// No call and no lost time is ever left out: the least rows only lose their pid, or their key.
class TopTotals {
 public:
  static constexpr size_t kMaxRows = 8'000;
  /// In all rows together.
  static constexpr size_t kMaxCauses = 8'000;

  void add(const LatencyReport& interval);

  /// It has the stuck calls, the gaps and the `top` of the last interval.
  LatencyReport total(const RunInfo& info) const;

 private:
  void add_row(RowId id, const Row& row);
  void fold_rows();
  void drop_causes();

  LatencyReport sum_{.ledger = {.kernel_missed = 0}};
  /// The targets of which rows were folded into overflow rows.
  std::set<Target> overflowed_;
};

}  // namespace readlat::model
