#include "model/top/totals.h"

#include <algorithm>

#include "model/latency/merge.h"

namespace readlat::model {
namespace {

/// Rows and causes are cut to this share of their limit, so that it is seldom done.
constexpr size_t three_quarters(size_t limit) {
  return limit / 4 * 3;
}

/// The rows for which `wanted` holds, those that lost the least time first.
template <class Test>
std::vector<LatencyReport::Rows::iterator> least_rows(LatencyReport::Rows& rows, Test wanted) {
  std::vector<LatencyReport::Rows::iterator> order;
  for (auto at = rows.begin(); at != rows.end(); ++at) {
    if (wanted(at->first)) order.push_back(at);
  }
  std::ranges::stable_sort(order, {}, [](auto at) {
    return std::pair(at->second.delays ? at->second.delays->lost_ns : 0, at->second.latency.sum_ns);
  });
  return order;
}

}  // namespace

void TopTotals::add_row(RowId id, const Row& row) {
  id.since_us = 0;
  if (row.partial || id.other || !overflowed_.contains(id.target) || sum_.rows.contains(id)) {
    merge_row(sum_.rows, std::move(id), row);
  } else {
    // Its earlier calls may have been folded away.
    sum_.rows.emplace(std::move(id), row).first->second.partial = true;
  }
}

void TopTotals::fold_rows() {
  constexpr size_t kWanted = three_quarters(kMaxRows);
  const auto pid = static_cast<size_t>(std::ranges::find(sum_.by, "pid") - sum_.by.begin());
  const auto fold = [this](LatencyReport::Rows::iterator at, auto change) {
    auto node = sum_.rows.extract(at);
    change(node.key());
    node.key().normalize(sum_.by.size());
    if (node.key().other) {
      overflowed_.insert(node.key().target);
      node.mapped().partial = false;
    }
    merge_row(sum_.rows, std::move(node.key()), node.mapped());
  };
  const auto has_pid = [pid](const RowId& id) {
    return !id.has_given_up(pid) && key_text(id.key[pid]);
  };
  // With targets, a row without a pid would be taken for that of calls in interrupts.
  const KeyValue no_pid = sum_.top && sum_.top->has_targets ? KeyValue(GivenUp()) : KeyValue();
  auto with_pid = least_rows(sum_.rows, has_pid);
  // The worst processes keep their pid, even if that sends lesser programs to the overflow rows.
  with_pid.resize(with_pid.size() - std::min(with_pid.size(), kMaxRows / 8));
  for (const auto at : with_pid) {
    if (sum_.rows.size() <= kWanted) return;
    fold(at, [&](RowId& id) { id.key[pid] = no_pid; });
  }
  for (const auto at : least_rows(sum_.rows, [](const RowId& id) { return !id.key.empty(); })) {
    if (sum_.rows.size() <= kWanted) return;
    fold(at, [](RowId& id) { id.key.clear(); });
  }
}

void TopTotals::drop_causes() {
  size_t count = 0;
  for (const auto& [id, row] : sum_.rows) count += row.delays ? row.delays->causes.size() : 0;
  if (count <= kMaxCauses) return;
  using Causes = decltype(Delays::causes);
  std::vector<std::pair<Causes*, Causes::iterator>> all;
  all.reserve(count);
  for (auto& [id, row] : sum_.rows) {
    if (!row.delays) continue;
    Causes& causes = row.delays->causes;
    for (auto at = causes.begin(); at != causes.end(); ++at) all.emplace_back(&causes, at);
  }
  const auto least = all.begin() + three_quarters(kMaxCauses);
  std::ranges::nth_element(all, least, std::greater(),
                           [](const auto& cause) { return cause.second->second.from(); });
  for (auto cause = least; cause != all.end(); ++cause) cause->first->erase(cause->second);
}

void TopTotals::add(const LatencyReport& interval) {
  if (sum_.targets != interval.targets) sum_.targets = interval.targets;
  sum_.by = interval.by;
  sum_.top = interval.top;
  sum_.running = interval.running;
  if (!interval.lossy_rows.empty()) sum_.lossy_rows = interval.lossy_rows;
  sum_.probes_lost |= interval.probes_lost;
  for (const Gap& gap : kGaps) sum_.*gap.count = interval.*gap.count;
  for (const Overflow& overflow : kOverflows) sum_.*overflow.count = interval.*overflow.count;
  merge_ledger(sum_.ledger, interval.ledger, SumOf::kIntervals);
  for (const auto& [id, row] : interval.rows) add_row(id, row);
  if (sum_.rows.size() > kMaxRows) fold_rows();
  drop_causes();
}

LatencyReport TopTotals::total(const RunInfo& info) const {
  LatencyReport report = sum_;
  report.info = info;
  // The tracer marks every row whose key came late, which is most of them when rows are retired.
  if (report.overflowed_calls() == 0) {
    for (auto& [id, row] : report.rows) row.partial = false;
  }
  return report;
}

}  // namespace readlat::model
