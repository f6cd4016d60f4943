#include "model/explain/humps.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace readlat::model {
namespace {

/// A valley is this many times lower than the peaks on both sides.
constexpr uint64_t kValleyDepth = 3;
/// After this many empty bands, two octaves, even one call is a hump.
constexpr size_t kWideGap = 8;
/// A cause with less of its hump's time is too small to be a hump, and joins the main cause.
constexpr double kOwnCauseShare = 0.15;

/// The first band of every hump but the first.
std::set<Bucket> valleys(const Breakdown& breakdown) {
  // A band's height takes in its two neighbours, so that chance alone makes no valley.
  std::vector<uint64_t> heights(breakdown.cells.rbegin()->first.band / kBandBuckets + 2);
  for (const auto& [id, cell] : breakdown.cells) {
    const size_t band = id.band / kBandBuckets;
    for (size_t i = band - std::min<size_t>(band, 1); i <= band + 1; ++i) heights[i] += cell.count;
  }
  std::set<Bucket> found;
  uint64_t peak = 0;
  size_t lowest = 0;
  for (size_t i = 0; i < heights.size(); ++i) {
    const uint64_t height = heights[i];
    const uint64_t floor = heights[lowest];
    const bool rises = height >= kValleyDepth * (floor + 1) ||
                       (floor == 0 && height > 0 && i - lowest + 2 >= kWideGap);
    if (peak > 0 && floor * kValleyDepth <= peak && rises) {
      found.insert(static_cast<Bucket>(lowest * kBandBuckets));
      peak = 0;
    }
    if (height >= peak || height < floor) lowest = i;
    peak = std::max(peak, height);
  }
  return found;
}

}  // namespace

std::vector<CallSet> find_humps(const Breakdown& breakdown) {
  if (breakdown.cells.empty()) return {};
  const auto starts = valleys(breakdown);
  const auto hump_of = [&](const CellId& id) {
    return std::distance(starts.begin(), starts.upper_bound(id.band));
  };
  // The time of each hump's busy calls, by their causes.
  std::map<ptrdiff_t, Split> times;
  for (const auto& [id, cell] : breakdown.cells) {
    if (!is_idle(id, cell)) times[hump_of(id)][static_cast<size_t>(id.cause)] += total_of(cell.ns);
  }
  const auto group_of = [&](const CellId& id) {
    const Split& time = times[hump_of(id)];
    const Cause own = cause_of(id.cause);
    if (ratio(time_in(time, own), total_of(time)) >= kOwnCauseShare) return own;
    return std::ranges::max(kCauses, {}, [&](Cause cause) { return time_in(time, cause); });
  };
  std::map<std::tuple<ptrdiff_t, bool, Cause>, CallSet> groups;
  for (const auto& [id, cell] : breakdown.cells) {
    const bool idle = is_idle(id, cell);
    groups[{hump_of(id), idle, idle ? Cause::kBlocked : group_of(id)}].add(id, cell);
  }
  std::vector<CallSet> humps;
  for (auto& [key, calls] : groups) {
    if (calls.count > 0) humps.push_back(std::move(calls));
  }
  std::ranges::stable_sort(humps, {}, &CallSet::mean_ns);
  return humps;
}

}  // namespace readlat::model
