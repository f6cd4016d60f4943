#include "model/explain/explanation.h"

#include <algorithm>
#include <cmath>

#include "model/explain/humps.h"

namespace readlat::model {
namespace {

/// A tail is at least this many times as slow as the typical call. Less is the histogram's own
/// width.
constexpr uint64_t kTailFactor = 2;
/// A tail that is only this much longer is the ordinary jitter of caches and clocks.
constexpr uint64_t kJitterNs = 5'000;
/// Jitter seldom makes a call this many times as slow, so such a tail needs only kLeastGapNs.
constexpr double kBeyondJitterFactor = 5;
constexpr uint64_t kLeastGapNs = 1'000;
/// A band that would make the tail this many times its wanted size is mostly ordinary calls.
constexpr double kSwampFactor = 3;
/// This share of the wanted calls is enough to stand for the tail.
constexpr double kEnoughOfTail = 0.5;
/// Absorbs the error of floating point in a share that is meant to give a whole number of calls.
constexpr double kRoundingSlack = 1e-6;

/// Idle waits with this share of the tail's time could be hiding slow calls among the others.
constexpr double kHidingIdleShare = 0.1;
/// A shorter call does not matter enough to take the verdict from an idle wait.
constexpr uint64_t kNoticeableNs = 48'000;
/// A cause needs this many slow calls to be more than an accident.
constexpr uint64_t kFewestSlowCalls = 3;
/// Any machine preempts or interrupts a few calls. Those causes need kFewestMinorCalls, unless they
/// cost this share of what the idle waits do.
constexpr double kRivalsIdleShare = 0.25;
constexpr uint64_t kFewestMinorCalls = 12;
/// Slow calls with less of the time of all the calls that were not idle are not the main problem.
constexpr double kRealCauseShare = 0.25;

/// A hump is worth a line if it has this share of the calls, or this share of their time.
constexpr double kCommonHumpShare = 0.005;
constexpr double kCostlyHumpShare = 0.03;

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

/// The band in which the tail begins. It is chosen so that the tail has at least its share of the
/// calls. If that band would swamp the tail with ordinary calls, the tail begins in the next one.
Bucket first_tail_band(const Histogram& bands, const Tail& tail) {
  if (tail.over_ns) return band_for(*tail.over_ns);
  if (bands.empty()) return 0;
  const double wanted =
      std::max(1.0, tail.share * static_cast<double>(bands.count()) - kRoundingSlack);
  const Bucket last_ordinary = band_for(kTailFactor * bucket_min(*bands.percentile_bucket(0.5)));
  double above = 0;
  for (auto at = bands.buckets.rbegin(); at != bands.buckets.rend(); ++at) {
    const double with_it = above + static_cast<double>(at->second);
    if (with_it >= wanted) {
      const bool swamps = above > 0 && with_it > kSwampFactor * wanted &&
                          (at->first <= last_ordinary || above >= kEnoughOfTail * wanted);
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
  const uint64_t jitter_ns = times < kBeyondJitterFactor ? kJitterNs : kLeastGapNs;
  const bool jitter = cut.tail.mean_ns() < cut.typical.mean_ns() + jitter_ns;
  // A user who gives --tail a time has said what counts as slow.
  if (!cut.asked.over_ns && (times < kTailFactor || jitter)) return Finding::kNoTail;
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

/// Whether the calls that were not idle, which `busy` holds, are slow for a reason of their own.
bool has_real_cause(const Breakdown& busy, const Explanation& cut, uint64_t idle_ns) {
  if (cut.asked.over_ns) return cut.tail.count > 0;
  const auto slow = calls_where(busy, [&](const CellId& id, const Cell&) {
    const uint64_t ns = bucket_min(id.band);
    return ns >= kNoticeableNs &&
           (cause_of(id.cause) == Cause::kBlocked || ns >= kSlowFactor * cut.typical.mean_ns());
  });
  const auto rivalling_ns = static_cast<uint64_t>(kRivalsIdleShare * static_cast<double>(idle_ns));
  const uint64_t fewest_busy =
      slow.total_ns() >= rivalling_ns ? kFewestSlowCalls : kFewestMinorCalls;
  const bool enough = slow.calls_with(Cause::kBlocked) >= kFewestSlowCalls ||
                      (slow.count >= fewest_busy &&
                       ratio(slow.count, cut.all.count) >= kEnoughOfTail * cut.asked.share);
  return enough && ratio(slow.total_ns(), cut.all.total_ns()) >= kRealCauseShare;
}

ValueCounts values_of(const Breakdown& breakdown, const Explanation& cut) {
  ValueCounts counts;
  for (const auto& [id, cell] : breakdown.cells) {
    if (!cut.cells_set_aside.contains(id)) counts.add_cell(id, cell, cut.in_tail(id));
  }
  return counts;
}

void add_keys(ValueCounts& counts, const TargetExplanation& target,
              const std::vector<std::string>& by) {
  const Explanation& cut = target.explanation;
  for (const auto* row : target.rows) {
    for (size_t i = 0; i < std::min(by.size(), row->first.key.size()); ++i) {
      const auto text = key_text(row->first.key[i]);
      if (!text) continue;
      for (const auto& [id, cell] : row->second.breakdown->cells) {
        if (!cut.cells_set_aside.contains(id))
          counts.add_key({by[i], *text}, cell, cut.in_tail(id));
      }
    }
  }
}

}  // namespace

const char* finding_name(Finding finding) {
  constexpr std::array kNames = {"too_few_calls", "no_tail", "idle", "larger", "slow"};
  return kNames.at(static_cast<size_t>(finding));
}

uint64_t calls_needed(const Tail& tail) {
  return tail.over_ns ? 1 : static_cast<uint64_t>(std::ceil(1 / tail.share - kRoundingSlack));
}

bool Explanation::in_tail(const CellId& id) const {
  return bucket_min(id.band) >= threshold_ns && !cells_set_aside.contains(id);
}

Explanation explain(const Breakdown& breakdown, const Tail& tail, const Target& target) {
  Explanation result = cut_at(breakdown, tail);
  if (ratio(result.tail.idle.ns, result.tail.total_ns()) >= kHidingIdleShare) {
    Breakdown busy = breakdown;
    std::erase_if(busy.cells, [](const auto& cell) { return is_idle(cell.first, cell.second); });
    if (auto rest = cut_at(busy, tail); has_real_cause(busy, rest, result.all.idle.ns)) {
      result = std::move(rest);
      for (const auto& [id, cell] : breakdown.cells) {
        if (busy.cells.contains(id)) continue;
        result.set_aside.add(id, cell);
        result.cells_set_aside.insert(id);
      }
    }
  }
  result.target = target;
  if (result.has_tail()) result.standouts = values_of(breakdown, result).standouts();
  result.unexplained = breakdown.unexplained;
  result.humps = find_humps(breakdown);
  std::erase_if(result.humps, [&](const CallSet& hump) {
    const bool common = hump.count > 1 && ratio(hump.count, result.all.count) >= kCommonHumpShare;
    const bool costly = hump.mean_ns() > kJitterNs &&
                        ratio(hump.total_ns(), result.all.total_ns()) >= kCostlyHumpShare;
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
    target.explanation = explain(*sum.breakdown, report.tail, target.rows.front()->first.target);
    if (target.explanation.has_tail() && !report.by.empty()) {
      auto counts = values_of(*sum.breakdown, target.explanation);
      add_keys(counts, target, report.by);
      target.explanation.standouts = counts.standouts();
    }
    targets.push_back(std::move(target));
  }
  std::ranges::stable_sort(targets, std::greater(), [](const TargetExplanation& target) {
    const CallSet& all = target.explanation.all;
    return std::pair(all.count > 0 && !all.is_idle(), all.total_ns());
  });
  return targets;
}

}  // namespace readlat::model
