#include "model/counters/timeline.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "model/counters/merge.h"

namespace readlat::model {
namespace {

/// An interval's start is cut to whole milliseconds. One that starts this near the end of its run's
/// last interval follows it.
constexpr double kClockSlackMs = 2;
constexpr double kShortestStepMs = 0.01;
/// A count that is unknown for all of a step but this part, which rounding leaves, is not counted.
constexpr double kLeastKnownPart = 1e-6;
constexpr size_t kMaxReasons = 64;

uint64_t whole_count(double value) {
  return static_cast<uint64_t>(std::min(value + 0.5, 1e19));
}

}  // namespace

void CounterTimeline::Cell::add(const Cell& more) {
  events += more.events;
  enabled_ns += more.enabled_ns;
  running_ns += more.running_ns;
  missed_seconds += more.missed_seconds;
  if (more.missed_seconds > 0) reason = more.reason;
  counted |= more.counted;
}

CounterTimeline::Slice CounterTimeline::Slice::part(double from_ms, double to_ms) const {
  const double share = (to_ms - from_ms) / (end_ms - start_ms);
  Slice piece{from_ms, to_ms, seconds * share, run_seconds * share, cells};
  for (Cell& cell : piece.cells) {
    for (double* sum : {&cell.events, &cell.enabled_ns, &cell.running_ns, &cell.missed_seconds})
      *sum *= share;
  }
  return piece;
}

uint32_t CounterTimeline::number_reason(const std::string& reason) {
  const auto place = static_cast<size_t>(std::ranges::find(reasons_, reason) - reasons_.begin());
  if (place == reasons_.size() && place < kMaxReasons) reasons_.push_back(reason);
  return static_cast<uint32_t>(place);
}

CounterTimeline::Slice CounterTimeline::slice_of(const CounterReport& interval) {
  const RunInfo& info = interval.info;
  auto start = static_cast<double>(info.start_ms);
  double& run_end = run_ends_.try_emplace(info.host + '\n' + info.id, start).first->second;
  if (std::abs(start - run_end) <= kClockSlackMs) start = run_end;
  run_end = start + info.seconds * 1000;
  Slice slice{start, run_end, info.seconds, info.seconds};

  std::map<std::string, size_t> repeats;
  for (const CounterRow& row : interval.rows) {
    const auto shape = shape_of(row);
    const std::pair key(shape, repeats[shape]++);
    if (rows_.size() == kMaxRows && !numbers_.contains(key)) {
      lacks_rows_ = true;
      continue;
    }
    const auto [entry, added] = numbers_.try_emplace(key, rows_.size());
    if (added) {
      rows_.push_back(row);
      const auto place = [this](size_t i) { return std::tie(rows_[i].cgroup, rows_[i].cpu); };
      order_.insert(std::ranges::upper_bound(order_, place(entry->second), {}, place),
                    entry->second);
    }
    slice.cells.resize(rows_.size());
    Cell& cell = slice.cells[entry->second];
    if (row.counted()) {
      cell = {.events = static_cast<double>(row.tally.estimate) * (row.snapshot ? info.seconds : 1),
              .enabled_ns = static_cast<double>(row.tally.sum.enabled_ns),
              .running_ns = static_cast<double>(row.tally.sum.running_ns),
              .counted = true};
    } else if (row.reason != kNothingRan || row.snapshot) {
      cell = {.missed_seconds = info.seconds, .reason = number_reason(row.reason)};
    }
  }
  return slice;
}

size_t CounterTimeline::cut_at(double ms) {
  const auto after = std::ranges::upper_bound(slices_, ms, {}, &Slice::end_ms);
  const auto index = static_cast<size_t>(after - slices_.begin());
  if (after == slices_.end() || after->start_ms >= ms) return index;
  Slice first = after->part(after->start_ms, ms);
  *after = after->part(ms, after->end_ms);
  slices_.insert(after, std::move(first));
  return index + 1;
}

void CounterTimeline::add_other_run(Slice& slice, const Slice& other) {
  slice.seconds = std::max(slice.seconds, other.seconds);
  slice.run_seconds += other.run_seconds;
  slice.cells.resize(rows_.size());
  for (size_t i = 0; i < other.cells.size(); ++i) {
    Cell& cell = slice.cells[i];
    cell.add(other.cells[i]);
    // A part of the sum would pass for the whole.
    if (rows_[i].snapshot || cell.missed_seconds > 0) {
      cell = {.missed_seconds = slice.seconds,
              .reason =
                  number_reason(rows_[i].snapshot ? "snapshots do not add up; see --by host"
                                                  : "not all runs could count it; see --by host")};
    }
  }
}

void CounterTimeline::add(const CounterReport& interval) {
  hosts_.insert(interval.info.host);
  const Slice whole = slice_of(interval);
  if (whole.end_ms - whole.start_ms < kShortestStepMs) return;
  size_t index = cut_at(whole.start_ms);
  cut_at(whole.end_ms);
  for (double ms = whole.start_ms; ms < whole.end_ms; ms = slices_[index++].end_ms) {
    const double next_ms = index < slices_.size() ? slices_[index].start_ms : whole.end_ms;
    if (next_ms <= ms) {
      add_other_run(slices_[index], whole.part(ms, slices_[index].end_ms));
    } else {
      slices_.insert(slices_.begin() + static_cast<ptrdiff_t>(index),
                     whole.part(ms, std::min(next_ms, whole.end_ms)));
    }
  }
  while (slices_.size() > kMaxSteps || slices_.size() * rows_.size() > kMaxCells)
    join_shortest_pair();
}

void CounterTimeline::join_shortest_pair() {
  const auto length = [](auto first) { return first[1].end_ms - first->start_ms; };
  auto first = slices_.begin();
  for (auto other = first; other + 1 != slices_.end(); ++other) {
    if (length(other) < length(first)) first = other;
  }
  const Slice& second = first[1];
  first->end_ms = second.end_ms;
  first->seconds += second.seconds;
  first->run_seconds += second.run_seconds;
  first->cells.resize(rows_.size());
  for (size_t i = 0; i < second.cells.size(); ++i) first->cells[i].add(second.cells[i]);
  slices_.erase(first + 1);
  is_coarse_ = true;
}

CounterRow CounterTimeline::row_in(const Slice& slice, size_t number) const {
  const Cell cell = number < slice.cells.size() ? slice.cells[number] : Cell();
  const double known = 1 - cell.missed_seconds / slice.seconds;
  CounterRow row = rows_[number];
  row.tally = {};
  if (!cell.counted || known < kLeastKnownPart) {
    row.status = CounterStatus::kNotCounted;
    row.reason = cell.missed_seconds == 0        ? kNothingRan
                 : cell.reason < reasons_.size() ? reasons_[cell.reason]
                                                 : "";
    return row;
  }
  // As in a total, the time in which it could not be counted is taken to be like the rest.
  const double events = cell.events / known / (row.snapshot ? slice.seconds : 1);
  row.status = CounterStatus::kCounted;
  row.reason.clear();
  row.tally = {
      {whole_count(events), whole_count(cell.enabled_ns / known), whole_count(cell.running_ns)},
      whole_count(events)};
  row.spread = {.mean = events * row.scale};  // A part of an interval can have half an event.
  return row;
}

CounterTimeline::Step CounterTimeline::step(size_t index) const {
  const Slice& slice = slices_.at(index);
  Step step{slice.start_ms, slice.end_ms, slice.run_seconds / slice.seconds};
  step.report.info.seconds = slice.seconds;
  for (const size_t number : order_) step.report.rows.push_back(row_in(slice, number));
  return step;
}

std::vector<CounterRow> CounterTimeline::rows() const {
  std::vector<CounterRow> rows;
  rows.reserve(order_.size());
  for (const size_t number : order_) rows.push_back(rows_[number]);
  return rows;
}

}  // namespace readlat::model
