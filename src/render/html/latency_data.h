#pragma once

#include <string>
#include <vector>

#include "model/latency/heat_map.h"
#include "render/html/row_index.h"

namespace readlat::render::html {

/// What script/latency_data.js reads: the calls of every row, in all and over time.
///
/// A *series* is a row of the table, or the sum of rows beyond its limit that no listed total tells
/// apart. So every total is a sum of series. The numbers are varints, in gzip and then in base64.
class LatencyData {
 public:
  /// The rows' columns are widened until the data takes about `max_bytes` at most.
  LatencyData(const model::LatencyReport& report, const RowIndex& index,
              const model::HeatMap& heat_map, size_t max_bytes);

  const std::string& markup() const { return markup_; }

  /// The width of a heat map's columns, and that of the steps in which the rows are kept, which is
  /// no less.
  int64_t column_ms() const { return column_ms_; }
  int64_t step_ms() const { return step_ms_; }
  /// Whether there are columns enough for a heat map.
  bool has_time() const { return has_time_; }

 private:
  std::string markup_;
  int64_t column_ms_ = 0;
  int64_t step_ms_ = 0;
  bool has_time_ = false;
};

}  // namespace readlat::render::html
