#include "model/latency/heat_map.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/latency/merge.h"

namespace readlat::model {
namespace {

/// What a cell takes besides its buckets.
constexpr size_t kEntriesPerCell = 8;
/// Each row may add this to the limit, since wider columns cannot shrink a row that has one cell.
constexpr size_t kEntriesPerRow = 2 * kEntriesPerCell;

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

size_t entries_of(const Histogram& cell) {
  if (cell.empty()) return 0;
  return kEntriesPerCell + static_cast<size_t>(cell.buckets.end() - cell.buckets.begin());
}

}  // namespace

void Timeline::Column::merge(const Column& other) {
  for (const auto& [reason, count] : other.lost) lost[reason] += count;
  if (other.measured_ms == 0 && measured_ms > 0) return;
  const bool replaced = measured_ms == 0 && other.measured_ms > 0;
  start_ms = replaced ? other.start_ms : std::min(start_ms, other.start_ms);
  end_ms = replaced ? other.end_ms : std::max(end_ms, other.end_ms);
  measured_ms += other.measured_ms;
  // Runs of the same time count once. A smaller excess comes from rounding the start and the end.
  constexpr double kRoundingMs = 2;
  const auto span = static_cast<double>(end_ms - start_ms);
  if (measured_ms > span + kRoundingMs) measured_ms = span;
}

int64_t Timeline::add_column(const LatencyReport& interval) {
  const int64_t start = interval.info.start_ms;
  const double ms = interval.info.seconds * 1000;
  if (columns_.empty()) {
    origin_ms_ = start;
    column_ms_ = nominal_ms(ms);
  }
  // No column claims to know the time of a call better than its interval does.
  while (ms > 1.5 * static_cast<double>(column_ms_)) widen();

  const auto column_at = [&](double part) {
    const int64_t index = divide_down(start + std::llround(ms * part) - origin_ms_, column_ms_);
    const int64_t from = origin_ms_ + index * column_ms_;
    return columns_.try_emplace(index, Column{from, from + column_ms_}).first;
  };
  // An interval that ran late must not leave a gap, which would say that nothing was traced.
  for (const double part : {0.25, 0.75}) column_at(part);
  auto& [index, column] = *column_at(0.5);
  column.merge({start, start + std::llround(ms), ms, interval.ledger.lost});
  return index;
}

void Timeline::add_cell(Cells& cells, int64_t column, const Histogram& calls) {
  Histogram& cell = cells[column];
  entries_ -= entries_of(cell);
  cell.merge(calls);
  entries_ += entries_of(cell);
}

void Timeline::add(const LatencyReport& interval, const std::vector<std::string>& by) {
  const int64_t column = add_column(interval);
  const Regrouping regrouped(interval.by, by, interval.info.host);
  for (const auto& [id, row] : interval.rows) {
    if (row.latency.empty()) continue;
    RowId own = regrouped(id);
    own.target = identity_of(id.target);
    add_cell(rows_[std::move(own)], column, row.latency);
  }
  while (columns_.size() > kMaxColumns ||
         (entries_ > max_entries_ + rows_.size() * kEntriesPerRow && can_widen())) {
    widen();
  }
}

void Timeline::regroup(const std::vector<std::string>& from, const std::vector<std::string>& by) {
  const Regrouping regrouped(from, by, "");
  entries_ = 0;
  for (const auto& [id, cells] : std::exchange(rows_, {})) {
    Cells& joined = rows_[regrouped(id)];
    for (const auto& [column, calls] : cells) add_cell(joined, column, calls);
  }
}

void Timeline::widen() {
  for (const auto& [index, column] : std::exchange(columns_, {})) {
    const auto [both, added] = columns_.try_emplace(divide_down(index, 2), column);
    if (!added) both->second.merge(column);
  }
  entries_ = 0;
  for (auto& [id, cells] : rows_) {
    for (const auto& [column, calls] : std::exchange(cells, {}))
      add_cell(cells, divide_down(column, 2), calls);
  }
  column_ms_ *= 2;
}

void HeatMap::add(const LatencyReport& interval) {
  if (interval.top) return;  // Its report has no heat map.
  const auto by = shared_keys(by_.value_or(interval.by), interval.by);
  regroup(by);
  rows_.add(interval, by);
  targets_.add(interval, {});
}

void HeatMap::regroup(const std::vector<std::string>& by) {
  if (by_ && *by_ != by) rows_.regroup(*by_, by);
  by_ = by;
}

}  // namespace readlat::model
