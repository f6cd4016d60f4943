#include "model/explain/explanation.h"

#include <algorithm>
#include <cmath>

#include "model/explain/humps.h"

namespace readlat::model {
namespace {

/// Under this, a call is not worth turning away from an idle wait for.
constexpr uint64_t kNoticeableNs = 48'000;
/// A tail that is only this much longer is the ordinary jitter of caches and clocks.
constexpr uint64_t kJitterNs = 5'000;

template <class Predicate>
CallSet calls_where(const Breakdown& breakdown, Predicate wanted) {
  CallSet calls;
  for (const auto& [id, cell] : breakdown.cells) {
    if (wanted(id, cell)) calls.add(id, cell);
  }
  return calls;
}

/// The counts by band.
Histogram bands_of(const Breakdown& breakdown) {
  Histogram bands;
  for (const auto& [id, cell] : breakdown.cells) {
    if (cell.count > 0) bands.buckets[id.band] += cell.count;
  }
  return bands;
}

/// The band of the fastest call of the tail, so that the tail has at least its share. But where
/// that band would swamp the tail with ordinary calls, the tail begins after it.
Bucket first_tail_band(const Histogram& bands, const Tail& tail) {
  if (tail.over_ns) return band_for(*tail.over_ns);
  if (bands.empty()) return 0;
  const double wanted = std::max(1.0, tail.share * static_cast<double>(bands.count()) - 1e-6);
  const Bucket twice_median = band_for(2 * bucket_min(*bands.percentile_bucket(0.5)));
  double above = 0;
  for (auto at = bands.buckets.rbegin(); at != bands.buckets.rend(); ++at) {
    const double with_it = above + static_cast<double>(at->second);
    if (with_it >= wanted) {
      const bool swamps =
          above > 0 && with_it > 3 * wanted && (at->first <= twice_median || 2 * above >= wanted);
      return swamps ? std::prev(at)->first : at->first;
    }
    above = with_it;
  }
  return bands.buckets.begin()->first;
}

Finding finding_of(const Explanation& cut) {
  if (cut.all.count < calls_needed(cut.asked)) return Finding::kTooFewCalls;
  if (cut.tail.count == 0) return Finding::kNoTail;
  const double times = ratio(cut.tail.mean_ns(), cut.typical.mean_ns());
  const uint64_t jitter_ns = times < 5 ? kJitterNs : kJitterNs / 5;
  const bool jitter = cut.tail.mean_ns() < cut.typical.mean_ns() + jitter_ns;
  // Who names a threshold has said what is slow.
  if (!cut.asked.over_ns && (times < 2 || jitter)) return Finding::kNoTail;
  if (cut.tail.is_idle()) return Finding::kIdle;
  return cut.tail.is_simply_larger_than(cut.typical) ? Finding::kLarger : Finding::kSlow;
}

Explanation cut_at(const Breakdown& breakdown, const Tail& tail) {
  const Histogram bands = bands_of(breakdown);
  const Bucket median = bands.percentile_bucket(0.5).value_or(0);
  const Bucket first = first_tail_band(bands, tail);
  // A tail that begins below the median is set beside the calls that are not in it, if any.
  const bool all_in_tail = bands.empty() || bands.buckets.begin()->first >= first;
  const Bucket last_typical = first > median || all_in_tail ? median : first - 1;
  Explanation cut{
      .asked = tail,
      .threshold_ns = bucket_min(first),
      .all = calls_where(breakdown, [](const CellId&, const Cell&) { return true; }),
      .typical = calls_where(
          breakdown, [&](const CellId& id, const Cell&) { return id.band <= last_typical; }),
      .tail =
          calls_where(breakdown, [&](const CellId& id, const Cell&) { return id.band >= first; })};
  cut.finding = finding_of(cut);
  return cut;
}

/// Whether calls that were not idle are slow for a reason of their own. Any machine preempts or
/// interrupts a few, so those causes need more calls than a sleep does.
bool has_real_cause(const Breakdown& busy, const Explanation& cut, uint64_t idle_ns) {
  if (cut.asked.over_ns) return cut.tail.count > 0;
  const auto slow = calls_where(busy, [&](const CellId& id, const Cell&) {
    const uint64_t ns = bucket_min(id.band);
    return ns >= kNoticeableNs &&
           (cause_of(id.cause) == Cause::kBlocked || ns >= 4 * cut.typical.mean_ns());
  });
  constexpr uint64_t kFewest = 3;
  const uint64_t fewest_busy = slow.total_ns() >= idle_ns / 4 ? kFewest : 4 * kFewest;
  const auto blocked = slow.causes.find(Cause::kBlocked);
  const bool enough =
      (blocked != slow.causes.end() && blocked->second >= kFewest) ||
      (slow.count >= fewest_busy && ratio(slow.count, cut.all.count) >= cut.asked.share / 2);
  return enough && ratio(slow.total_ns(), cut.all.total_ns()) >= 0.25;
}

}  // namespace

const char* finding_name(Finding finding) {
  constexpr std::array kNames = {"too_few_calls", "no_tail", "idle", "larger", "slow"};
  return kNames.at(static_cast<size_t>(finding));
}

uint64_t calls_needed(const Tail& tail) {
  return tail.over_ns ? 1 : static_cast<uint64_t>(std::ceil(1 / tail.share - 1e-6));
}

bool Explanation::in_tail(const CellId& id, const Cell& cell) const {
  return bucket_min(id.band) >= threshold_ns && (set_aside.count == 0 || !is_idle(id, cell));
}

Explanation explain(const Breakdown& breakdown, const Tail& tail) {
  Explanation result = cut_at(breakdown, tail);
  if (ratio(result.tail.idle.ns, result.tail.total_ns()) >= 0.1) {
    Breakdown busy = breakdown;
    std::erase_if(busy.cells, [](const auto& cell) { return is_idle(cell.first, cell.second); });
    if (auto rest = cut_at(busy, tail); has_real_cause(busy, rest, result.all.idle.ns)) {
      result = std::move(rest);
      result.set_aside = calls_where(
          breakdown, [](const CellId& id, const Cell& cell) { return is_idle(id, cell); });
    }
  }
  result.unexplained = breakdown.unexplained;
  result.humps = find_humps(breakdown);
  std::erase_if(result.humps, [&](const CallSet& hump) {
    const bool common = hump.count > 1 && ratio(hump.count, result.all.count) >= 0.005;
    const bool costly =
        hump.mean_ns() > kJitterNs && ratio(hump.total_ns(), result.all.total_ns()) >= 0.03;
    return !common && !costly;
  });
  return result;
}

std::vector<TargetExplanation> explain_targets(const LatencyReport& report) {
  std::map<std::string, TargetExplanation> by_name;
  for (const auto& entry : report.rows) {
    const Target& target = entry.first.target;
    if (!entry.second.breakdown) continue;
    by_name[target.substitute_for.value_or(target.name)].rows.push_back(&entry);
  }
  std::vector<TargetExplanation> targets;
  for (auto& [name, target] : by_name) {
    Row sum;
    for (const auto* entry : target.rows) sum.merge(entry->second);
    target.name = name;
    target.latency = sum.latency;
    target.explanation = explain(*sum.breakdown, report.tail);
    targets.push_back(std::move(target));
  }
  std::ranges::stable_sort(targets, std::greater(), [](const TargetExplanation& target) {
    const CallSet& all = target.explanation.all;
    return std::pair(all.count > 0 && !all.is_idle(), all.total_ns());
  });
  return targets;
}

}  // namespace readlat::model
