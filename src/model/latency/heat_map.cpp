#include "model/latency/heat_map.h"

#include <algorithm>
#include <cmath>

namespace readlat::model {
namespace {

int64_t divide_down(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

/// Takes the timer's jitter out of an interval's length, so that columns stay in step with it.
int64_t nominal_ms(double ms) {
  if (ms < 10) return std::max<int64_t>(1, std::llround(ms));
  const double step = std::pow(10, std::floor(std::log10(ms)) - 1);
  for (const double usual : {10, 12, 15, 20, 25, 30, 40, 50, 60, 100}) {
    if (std::abs(ms / step - usual) < 0.08 * usual) return std::llround(usual * step);
  }
  return std::llround(std::round(ms / step) * step);
}

}  // namespace

HeatMap::Layer HeatMap::layer_of(const Target& target) {
  return {target.name, target.substitute_for.value_or("")};
}

void HeatMap::add(const LatencyReport& interval) {
  const double ms = interval.info.seconds * 1000;
  if (columns_.empty()) {
    origin_ms_ = interval.info.start_ms;
    column_ms_ = nominal_ms(ms);
  }
  // No column claims to know the time of a call better than its interval does.
  while (ms > 1.5 * static_cast<double>(column_ms_)) widen();

  const auto index_at = [&](double part) {
    return divide_down(interval.info.start_ms + std::llround(ms * part) - origin_ms_, column_ms_);
  };
  // An interval that ran late must not leave a gap, which would say that nothing was traced.
  for (const double part : {0.25, 0.75}) columns_.try_emplace(index_at(part));
  Column& column = columns_[index_at(0.5)];
  column.lost += interval.ledger.total_lost();
  for (const auto& [id, row] : interval.rows) {
    const Layer own = layer_of(id.target);
    if (interval.targets.size() <= kMaxLayers && layers_.size() < kMaxLayers) layers_.insert(own);
    column.layers[layers_.contains(own) ? own : Layer()].merge(row.latency);
  }
  while (columns_.size() > kMaxColumns) widen();
}

void HeatMap::widen() {
  std::map<int64_t, Column> wider;
  for (const auto& [index, column] : columns_) {
    Column& both = wider[divide_down(index, 2)];
    both.lost += column.lost;
    for (const auto& [layer, calls] : column.layers) both.layers[layer].merge(calls);
  }
  columns_ = std::move(wider);
  column_ms_ *= 2;
}

}  // namespace readlat::model
