#include "model/latency/heat_map.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/latency/merge.h"

namespace readlat::model {
namespace {

/// Starts are saved in whole milliseconds, so intervals that are this close follow each other.
constexpr double kRoundingMs = 2;
/// In columns.
constexpr double kLongInterval = 1.5;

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
  longest_ms = std::max(longest_ms, other.longest_ms);
  auto all = std::exchange(spans, {});
  all.insert(all.end(), other.spans.begin(), other.spans.end());
  std::ranges::sort(all, {}, &Span::start_ms);
  for (const Span& next : all) {
    const double gap =
        spans.empty() ? HUGE_VAL : static_cast<double>(next.start_ms) - spans.back().end_ms();
    if (gap > kRoundingMs) {
      spans.push_back(next);
    } else {
      spans.back().ms += gap < -kRoundingMs ? std::max(next.ms + gap, 0.0) : next.ms;
    }
  }
}

/// A long interval stands alone in its time, as one that ran late does. Where another run has
/// intervals in that time, the columns must hold both, or they would claim to know when its calls
/// were made.
bool Timeline::is_too_fine_for(const Span& interval) const {
  const double longest = kLongInterval * static_cast<double>(column_ms_);
  return std::ranges::any_of(columns_, [&](const auto& entry) {
    const Column& column = entry.second;
    if (std::max(interval.ms, column.longest_ms) <= longest) return false;
    const auto start = static_cast<double>(std::max(interval.start_ms, column.spans[0].start_ms));
    return std::min(interval.end_ms(), column.spans.back().end_ms()) - start > kRoundingMs;
  });
}

int64_t Timeline::add_column(const LatencyReport& interval) {
  const Span span{interval.info.start_ms, interval.info.seconds * 1000};
  if (columns_.empty()) {
    origin_ms_ = span.start_ms;
    column_ms_ = nominal_ms(span.ms);
  }
  while (is_too_fine_for(span)) widen();
  const int64_t index =
      divide_down(span.start_ms + std::llround(span.ms / 2) - origin_ms_, column_ms_);
  columns_[index].merge({{span}, span.ms, interval.ledger.lost});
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
  for (const auto& [index, column] : std::exchange(columns_, {}))
    columns_[divide_down(index, 2)].merge(column);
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
