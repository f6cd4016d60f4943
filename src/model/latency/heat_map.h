#pragma once

#include <map>
#include <set>
#include <string>

#include "model/latency/report.h"

namespace readlat::model {

/// Latency over time, in bounded memory: when the columns are too many, each two become one.
///
/// Columns lie on the wall clock, so that runs of the same time add up. Time in which nothing was
/// traced has no columns.
class HeatMap {
 public:
  static constexpr size_t kMaxColumns = 240;
  /// With more targets than this, they share a layer.
  static constexpr size_t kMaxLayers = 4;

  /// A target's name and what it stands in for. The shared layer has neither.
  using Layer = std::pair<std::string, std::string>;
  static Layer layer_of(const Target& target);

  struct Column {
    std::map<Layer, Histogram> layers;
    uint64_t lost = 0;
  };

  /// All of the interval goes to the column that holds its middle.
  void add(const LatencyReport& interval);

  const std::map<int64_t, Column>& columns() const { return columns_; }
  int64_t column_ms() const { return column_ms_; }
  int64_t start_ms(int64_t column) const { return origin_ms_ + column * column_ms_; }

 private:
  void widen();

  int64_t origin_ms_ = 0;
  int64_t column_ms_ = 0;
  std::map<int64_t, Column> columns_;
  std::set<Layer> layers_;
};

}  // namespace readlat::model
