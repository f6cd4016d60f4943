#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/latency/report.h"

namespace readlat::model {

/// The calls of each row over time, in bounded memory: when the columns are too many, or hold too
/// much, each two become one.
///
/// Columns lie on the wall clock, so that runs of the same time add up. Time in which nothing was
/// traced has no columns.
class Timeline {
 public:
  /// Ten minutes of seconds fit, and a column is still over a pixel wide on a desktop.
  static constexpr size_t kMaxColumns = 640;

  /// A stretch of time that intervals cover without a gap.
  struct Span {
    int64_t start_ms = 0;
    double ms = 0;

    double end_ms() const { return static_cast<double>(start_ms) + ms; }
  };

  struct Column {
    /// In order, and never empty. Runs of the same time count once.
    std::vector<Span> spans;
    /// The length of its longest interval. One that ran late can be many columns long.
    double longest_ms = 0;
    /// By reason, for all rows.
    std::map<std::string, uint64_t> lost;

    void merge(const Column& other);
  };

  /// A row's calls, by the index of their column.
  using Cells = std::map<int64_t, Histogram>;

  /// An entry is one bucket of one cell, and takes 16 bytes.
  explicit Timeline(size_t max_entries) : max_entries_(max_entries) {}

  /// All of the interval goes to the column that holds its middle, however long it is. Its rows are
  /// joined by the keys `by`, which it has.
  void add(const LatencyReport& interval, const std::vector<std::string>& by);

  /// Joins the rows, whose keys are `from`, by some of those keys.
  void regroup(const std::vector<std::string>& from, const std::vector<std::string>& by);

  /// Whether widen() can still lower the number of columns.
  bool can_widen() const { return columns_.size() > 2; }
  void widen();

  /// Column 0 starts at the origin.
  int64_t origin_ms() const { return origin_ms_; }
  int64_t column_ms() const { return column_ms_; }
  const std::map<int64_t, Column>& columns() const { return columns_; }

  /// The targets in these are those that identity_of() gives.
  const std::map<RowId, Cells>& rows() const { return rows_; }

  /// The memory that the cells take, in entries.
  size_t entries() const { return entries_; }

 private:
  bool is_too_fine_for(const Span& interval) const;
  int64_t add_column(const LatencyReport& interval);
  void add_cell(Cells& cells, int64_t column, const Histogram& calls);

  size_t max_entries_;
  size_t entries_ = 0;
  int64_t origin_ms_ = 0;
  int64_t column_ms_ = 0;
  std::map<int64_t, Column> columns_;
  std::map<RowId, Cells> rows_;
};

/// Latency over time. Many rows leave room for only a few columns, so the sum of each target is
/// kept apart from them. The columns of the one timeline are a power of two of the other's.
class HeatMap {
 public:
  static constexpr size_t kMaxRowEntries = 2'000'000;
  static constexpr size_t kMaxTargetEntries = 400'000;

  /// The rows keep the keys that all intervals have, as those of merged runs do.
  void add(const LatencyReport& interval);

  /// Joins the rows by these of their keys.
  void regroup(const std::vector<std::string>& by);

  const Timeline& rows() const { return rows_; }
  const Timeline& targets() const { return targets_; }

 private:
  std::optional<std::vector<std::string>> by_;
  Timeline rows_{kMaxRowEntries};
  Timeline targets_{kMaxTargetEntries};
};

}  // namespace readlat::model
