#include "model/explain/standouts.h"

#include <algorithm>
#include <cmath>

#include "model/explain/call_set.h"

namespace readlat::model {
namespace {

/// A value stands out if it has this share of the tail's calls, or most of their time, and
/// kStandoutFactor times the share that it has of the other calls.
constexpr double kLargePartOfTail = 0.25;
constexpr double kStandoutFactor = 3;
constexpr uint64_t kFewestWithValue = 3;
/// The most that it may be likely that any of the values stands out by chance.
constexpr double kChance = 0.001;
/// A result often echoes an argument, and then the argument says more.
constexpr double kResultHandicap = 0.05;
constexpr size_t kMaxStandouts = 5;

/// Chernoff's bound on the chance that `share` of `calls` or more have a value, if each has it with
/// a probability of `usual`, which is less.
double chance_of(double share, uint64_t calls, double usual) {
  double divergence = share * std::log(share / usual);
  if (share < 1) divergence += (1 - share) * std::log((1 - share) / (1 - usual));
  return std::exp(-static_cast<double>(calls) * divergence);
}

}  // namespace

void ValueCounts::Counts::add(const Cell& cell, bool in_tail, double share, uint64_t seen) {
  (in_tail ? tail : rest) += share * static_cast<double>(cell.count);
  (in_tail ? tail_seen : rest_seen) += seen;
  if (in_tail) tail_ns += share * static_cast<double>(total_of(cell.ns));
}

void ValueCounts::add_cell(const CellId& id, const Cell& cell, bool in_tail) {
  if (cell.count == 0) return;
  all_.add(cell, in_tail, 1, cell.count);
  if (id.file) files_[{"file", *id.file}].add(cell, in_tail, 1, cell.count);
  files_missing_ |= !id.file && (id.filetype || bucket_min(id.band) < kShortestWithFileNs);
  if (cell.inspected.weight == 0) return;
  inspected_.add(cell, in_tail, 1, cell.inspected.seen);
  for (const auto& [value, calls] : cell.values) {
    const double share = std::min(1.0, ratio(calls.weight, cell.inspected.weight));
    values_[value].add(cell, in_tail, share, calls.seen);
  }
}

void ValueCounts::add_key(const NamedValue& key, const Cell& cell, bool in_tail) {
  keys_[key].add(cell, in_tail, 1, cell.count);
  files_missing_ |= key.name == "file";  // The key says the same of every call.
}

std::vector<Standout> ValueCounts::standouts() const {
  const auto tried = static_cast<double>(values_.size() + keys_.size() + files_.size());
  std::vector<std::pair<double, Standout>> found;
  const auto judge = [&](const std::map<NamedValue, Counts>& values, const Counts& whole) {
    if (whole.tail == 0 || whole.rest == 0) return;
    const uint64_t seen = whole.tail_seen + whole.rest_seen;
    for (const auto& [value, own] : values) {
      Standout it{.name = value.name,
                  .value = value.value,
                  .tail_share = own.tail / whole.tail,
                  .share = (own.tail + own.rest) / (whole.tail + whole.rest),
                  .estimated = seen < all_.tail_seen + all_.rest_seen,
                  .is_key = &values == &keys_};
      it.time_share = own.tail_ns / std::max(whole.tail_ns, 1.0);
      // A value that few inspected calls had may be more common than it seems.
      const double usual = std::max(it.share, ratio(1, seen));
      if (own.tail_seen < kFewestWithValue || it.tail_share <= usual ||
          (it.tail_share < kLargePartOfTail && it.time_share <= 0.5) ||
          it.tail_share < kStandoutFactor * own.rest / whole.rest ||
          tried * chance_of(it.tail_share, whole.tail_seen, usual) > kChance)
        continue;
      const double handicap = it.name == "ret" ? kResultHandicap : 0;
      found.emplace_back((it.tail_share + it.time_share) / 2 - it.share - handicap, it);
    }
  };
  judge(keys_, all_);
  judge(values_, inspected_);
  if (!files_missing_) judge(files_, all_);
  std::ranges::stable_sort(found, std::greater(), [](const auto& it) { return it.first; });
  found.resize(std::min(found.size(), kMaxStandouts));
  std::vector<Standout> best;
  best.reserve(found.size());
  for (auto& [score, it] : found) best.push_back(std::move(it));
  return best;
}

}  // namespace readlat::model
