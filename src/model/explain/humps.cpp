#include "model/explain/humps.h"

#include <algorithm>
#include <set>

namespace readlat::model {
namespace {

/// A valley is this many times lower than the peaks on both sides.
constexpr uint64_t kValleyDepth = 3;
/// After this many empty bands, two octaves, even one call is a hump.
constexpr size_t kWideGap = 8;

/// The first band of every hump but the first.
std::set<Bucket> valleys(const std::vector<JudgedCell>& cells) {
  // A band's height takes in its two neighbours, so that chance alone makes no valley.
  std::vector<uint64_t> heights(cells.back().id.band / kBandBuckets + 2);
  for (const auto& [id, cell, idle] : cells) {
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

std::vector<CallSet> find_humps(const std::vector<JudgedCell>& cells) {
  if (cells.empty()) return {};
  const auto starts = valleys(cells);
  std::vector<CallSet> humps(starts.size() + 1);
  for (const auto& [id, cell, idle] : cells) {
    const auto position = std::distance(starts.begin(), starts.upper_bound(id.band));
    humps.at(static_cast<size_t>(position)).add(id, cell, idle);
  }
  std::erase_if(humps, [](const CallSet& hump) { return hump.count == 0; });
  return humps;
}

}  // namespace readlat::model
