#include "model/top/window.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "model/latency/merge.h"

namespace readlat::model {
namespace {

/// `later` are the other parts of `sum`.
template <class Parts>
void subtract_delays(Delays& sum, const Delays& part, const Parts& later) {
  sum.lost_ns -= part.lost_ns;
  for (const auto& [cause, time] : part.causes) {
    const auto at = sum.causes.find(cause);
    if (at == sum.causes.end()) continue;
    DelayTime& left = at->second;
    std::ranges::transform(left.ns, time.ns, left.ns.begin(), std::minus());
    if (left.from() == 0) {
      sum.causes.erase(at);
    } else if (left.longest_ns == time.longest_ns) {
      left.longest_ns = 0;
      for (const auto& [interval, row] : later) {
        if (!row.delays) continue;
        if (const auto same = row.delays->causes.find(cause); same != row.delays->causes.end())
          left.longest_ns = std::max(left.longest_ns, same->second.longest_ns);
      }
    }
  }
}

}  // namespace

void TopWindow::add(LatencyReport interval) {
  auto rows = std::move(sum_.rows);
  auto next = rows.begin();
  for (auto& [id, row] : interval.rows) {
    // Both are in order, so a row mostly follows the last one.
    if (next == rows.end() || next->first != id) next = rows.try_emplace(next, id);
    Row& sum = next++->second;
    sum.merge(row);
    parts_[&sum].push_back({intervals_, std::move(row)});
  }
  ++intervals_;
  sum_ = std::move(interval);
  sum_.rows = std::move(rows);

  RunInfo& info = sum_.info;
  lengths_.push_back(info.seconds);
  ledgers_.push_back(sum_.ledger);
  double covered = std::accumulate(lengths_.begin(), lengths_.end(), 0.0);
  while (lengths_.size() > 1 && covered - lengths_.front() / 2 > seconds_) {
    covered -= lengths_.front();
    lengths_.pop_front();
    ledgers_.pop_front();
  }
  sum_.ledger = ledgers_.front();
  for (size_t i = 1; i < ledgers_.size(); ++i)
    merge_ledger(sum_.ledger, ledgers_[i], SumOf::kIntervals);
  info.start_ms -= std::llround((covered - info.seconds) * 1000);
  info.seconds = covered;
  drop_parts_before(intervals_ - lengths_.size());
}

void TopWindow::drop_parts_before(uint64_t interval) {
  for (auto at = sum_.rows.begin(); at != sum_.rows.end();) {
    auto& parts = parts_.at(&at->second);
    if (parts.back().interval < interval) {
      parts_.erase(&at->second);
      at = sum_.rows.erase(at);
      continue;
    }
    while (parts.front().interval < interval) take_off_first(parts, at->second);
    ++at;
  }
}

void TopWindow::take_off_first(std::vector<Part>& parts, Row& sum) {
  const Row& first = parts.front().row;
  const auto later = std::span(parts).subspan(1);
  sum.latency.sum_ns -= first.latency.sum_ns;
  sum.latency.buckets.subtract(first.latency.buckets);
  if (first.delays) subtract_delays(*sum.delays, *first.delays, later);
  for (const auto figure : {&Row::self_ns, &Row::bytes}) {
    if (sum.*figure && first.*figure) *(sum.*figure) -= *(first.*figure);
  }
  // These cannot be subtracted.
  sum.partial = false;
  sum.latency.min_ns = sum.latency.empty() ? 0 : UINT64_MAX;
  sum.latency.max_ns = 0;
  for (const auto& [interval, row] : later) {
    sum.partial |= row.partial;
    if (row.latency.empty()) continue;
    sum.latency.min_ns = std::min(sum.latency.min_ns, row.latency.min_ns);
    sum.latency.max_ns = std::max(sum.latency.max_ns, row.latency.max_ns);
  }
  parts.erase(parts.begin());
}

}  // namespace readlat::model
