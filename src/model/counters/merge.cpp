#include "model/counters/merge.h"

#include <fmt/core.h>

#include <cmath>

namespace readlat::model {
namespace {

void add_tally(Tally& sum, const Tally& more) {
  add_exactly(sum.estimate, more.estimate);
  add_exactly(sum.sum.raw, more.sum.raw);
  add_exactly(sum.sum.enabled_ns, more.sum.enabled_ns);
  add_exactly(sum.sum.running_ns, more.sum.running_ns);
}

void withhold(CounterRow& row, std::string reason) {
  row.status = CounterStatus::kNotCounted;
  row.reason = std::move(reason);
  row.tally.estimate = row.tally.sum.raw = 0;
  row.spread.reset();
}

}  // namespace

std::string shape_of(const CounterRow& row) {
  return fmt::format("{}\t{}\t{}\t{}\t{} {} {}\n", row.event, row.cpu.value_or(-1),
                     row.cgroup.value_or(""), row.unit, row.scale, mode_name(row.mode),
                     row.snapshot);
}

std::string shape_of(const CounterReport& report) {
  std::string shape;
  for (const auto& row : report.rows) shape += shape_of(row);
  return report.repeats > 1 ? fmt::format("{}mean of {}", shape, report.repeats) : shape;
}

std::string series_of(const CounterReport& report) {
  std::string series;
  std::optional<std::string> top;
  for (const auto& row : report.rows) {
    if (!top) top = row.cgroup;
    if (row.cgroup == top) series += shape_of(row);
  }
  return series;
}

void CounterSum::add(const CounterReport& report) {
  subjects_.insert(report.subject);
  ++reports_;
  cut_off_ |= report.cut_off;
  repeats_ = report.repeats;
  std::map<std::string, size_t> repeats;
  for (const CounterRow& more : report.rows) {
    const auto shape = shape_of(more);
    const size_t i = places_.try_emplace({shape, repeats[shape]++}, rows_.size()).first->second;
    if (i == rows_.size()) {
      rows_.push_back(more);
      rows_.back().tally = {};
      rows_.back().spread.reset();
      counted_.push_back(0);
    }
    CounterRow& sum = rows_[i];
    if (more.counted() || more.reason == kNothingRan) ++counted_[i];
    if (more.counted()) {
      sum.status = CounterStatus::kCounted;
      sum.reason = more.reason;
      if (more.snapshot) sum.tally = {};
    } else if (sum.reason == kNothingRan) {
      // Or a later merge would take this sum for one that adds nothing.
      sum.status = more.status;
      sum.reason = more.reason;
    }
    add_tally(sum.tally, more.tally);
    if (more.spread) {  // The variances of independent runs add up.
      const Spread so_far = sum.spread.value_or(Spread{});
      sum.spread = {so_far.mean + more.spread->mean,
                    std::hypot(so_far.deviation, more.spread->deviation)};
    }
    sum.user_only |= more.user_only;
  }
}

CounterReport CounterSum::result(const RunInfo& info) const {
  CounterReport report{.info = info,
                       .subject = list_briefly({subjects_.begin(), subjects_.end()}),
                       .elapsed_seconds = info.seconds,
                       .rows = rows_,
                       .cut_off = cut_off_ || parts_ == SumOf::kIntervals,
                       .repeats = repeats_};
  for (size_t i = 0; i < rows_.size() && reports_ > 1; ++i) {
    CounterRow& row = report.rows[i];
    if (!row.counted()) continue;
    if (parts_ == SumOf::kIntervals) {
      // Intervals in which it never got the hardware are taken to be like the rest.
      if (counted_[i] < reports_ && !row.snapshot) row.tally.estimate = scale_up(row.tally.sum);
    } else if (row.snapshot) {
      withhold(row, "snapshots do not add up; see --by host");
    } else if (counted_[i] < reports_) {
      withhold(row, fmt::format("{} of {} runs could not count it; see --by host",
                                reports_ - counted_[i], reports_));
    }
  }
  return report;
}

}  // namespace readlat::model
