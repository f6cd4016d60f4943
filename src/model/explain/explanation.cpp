#include "model/explain/explanation.h"

#include <algorithm>
#include <cmath>

#include "model/explain/humps.h"
#include "model/explain/idle.h"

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

/// Idle calls are left out if this many others took at least kNoticeableNs, which is a band's edge.
constexpr uint64_t kFewestSlowCalls = 3;
constexpr uint64_t kNoticeableNs = 96'000;
/// Calls that are that long only for the machine's noise count if they are this share of all.
constexpr double kLeastDelayedShare = 0.01;

/// A hump is worth a line if it has this share of the calls, or this share of their time.
constexpr double kCommonHumpShare = 0.005;
constexpr double kCostlyHumpShare = 0.03;

using Cells = std::vector<JudgedCell>;

template <class Predicate>
CallSet calls_where(const Cells& cells, Predicate wanted) {
  CallSet calls;
  for (const auto& [id, cell, idle] : cells) {
    if (wanted(id.band)) calls.add(id, cell, idle);
  }
  return calls;
}

/// The counts by band.
Histogram bands_of(const Cells& cells) {
  Histogram bands;
  for (const auto& [id, cell, idle] : cells) bands.buckets[id.band] += cell.count;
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
  if (cut.all.count + cut.set_aside.count < calls_needed(cut.asked)) return Finding::kTooFewCalls;
  if (cut.tail.count == 0) return Finding::kNoTail;
  const double times = ratio(cut.tail.mean_ns(), cut.typical.mean_ns());
  const uint64_t jitter_ns = times < kBeyondJitterFactor ? kJitterNs : kLeastGapNs;
  const bool jitter = cut.tail.mean_ns() < cut.typical.mean_ns() + jitter_ns;
  // A user who gives --tail a time has said what counts as slow.
  if (!cut.asked.over_ns && (times < kTailFactor || jitter)) return Finding::kNoTail;
  if (cut.tail.is_idle()) return Finding::kIdle;
  return cut.tail.is_simply_larger_than(cut.typical) ? Finding::kLarger : Finding::kSlow;
}

void cut_into(Explanation& cut, const Cells& cells) {
  const Histogram bands = bands_of(cells);
  const Bucket median = bands.percentile_bucket(0.5).value_or(0);
  const Bucket first = first_tail_band(bands, cut.asked);
  // A tail that begins below the median is set beside the calls that are not in it, if any.
  const bool all_in_tail = bands.empty() || bands.buckets.begin()->first >= first;
  const Bucket last_typical = first > median || all_in_tail ? median : first - 1;
  cut.threshold_ns = bucket_min(first);
  cut.all = calls_where(cells, [](Bucket) { return true; });
  cut.typical = calls_where(cells, [&](Bucket band) { return band <= last_typical; });
  cut.tail = calls_where(cells, [&](Bucket band) { return band >= first; });
  cut.finding = finding_of(cut);
}

bool leaves_out_idle(const Cells& cells, const Tail& tail) {
  uint64_t all = 0;
  uint64_t noticeable = 0;
  uint64_t delayed = 0;
  for (const auto& [id, cell, idle] : cells) {
    all += cell.count;
    if (idle) continue;
    if (tail.over_ns && id.band >= band_for(*tail.over_ns)) return true;
    if (bucket_min(id.band) < kNoticeableNs) continue;
    (own_time_ns(id, cell) / cell.count >= kNoticeableNs ? noticeable : delayed) += cell.count;
  }
  if (ratio(delayed, all) >= kLeastDelayedShare) noticeable += delayed;
  return tail.idle == IdleRule::kDrop || noticeable >= kFewestSlowCalls;
}

std::vector<CallSet> notable_humps(const Cells& cells, const CallSet& all) {
  auto humps = find_humps(cells);
  std::erase_if(humps, [&](const CallSet& hump) {
    const bool common = hump.count > 1 && ratio(hump.count, all.count) >= kCommonHumpShare;
    const bool costly =
        hump.mean_ns() > kJitterNs && ratio(hump.total_ns(), all.total_ns()) >= kCostlyHumpShare;
    return !common && !costly;
  });
  return humps;
}

/// Calls that were left out get a hump only where it does not cover one of the others.
void add_idle_humps(Explanation& cut, const Cells& left_out) {
  for (auto& idle : notable_humps(left_out, cut.all)) {
    const auto overlaps = [&idle](const CallSet& hump) {
      return hump.from_ns < idle.to_ns && idle.from_ns < hump.to_ns;
    };
    if (std::ranges::none_of(cut.humps, overlaps)) cut.humps.push_back(std::move(idle));
  }
  std::ranges::sort(cut.humps, {}, &CallSet::from_ns);
}

/// The greater, the worse.
std::pair<int, uint64_t> severity_of(const Explanation& it) {
  if (it.all.count == 0) return {0, 0};
  if (it.subject().is_idle()) return {1, it.all.total_ns()};
  if (!it.has_tail()) return {2, it.all.total_ns()};
  const uint64_t usual_ns = it.tail.count * it.baseline().mean_ns();
  return {3, it.tail.total_ns() - std::min(usual_ns, it.tail.total_ns())};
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
  Explanation result{.target = target, .asked = tail, .unexplained = breakdown.unexplained};
  const bool may_idle = can_be_idle(target, tail.idle);
  Cells cells;
  for (const auto& [id, cell] : breakdown.cells) {
    if (cell.count > 0) cells.push_back({id, cell, may_idle && mostly_idles(id, cell)});
  }
  const bool leave_out = leaves_out_idle(cells, tail);
  Cells kept;
  Cells left_out;
  for (const auto& each : cells) (each.idle && leave_out ? left_out : kept).push_back(each);
  for (const auto& [id, cell, idle] : left_out) {
    result.set_aside.add(id, cell, idle);
    result.cells_set_aside.insert(id);
  }
  cut_into(result, kept);
  result.humps = notable_humps(kept, result.all);
  add_idle_humps(result, left_out);
  if (result.has_tail()) result.standouts = values_of(breakdown, result).standouts();
  return result;
}

TargetExplanations explain_targets(const LatencyReport& report) {
  std::map<std::string, TargetExplanation> by_name;
  // Merged runs have such rows, if one of the runs had no --explain.
  std::map<std::string, Row> without_breakdown;
  for (const auto& entry : report.rows) {
    const Target& target = entry.first.target;
    const auto name = target.substitute_for.value_or(target.name);
    if (entry.second.breakdown) {
      by_name[name].rows.push_back(&entry);
    } else {
      without_breakdown[name].latency.merge(entry.second.latency);
    }
  }
  std::vector<TargetExplanation> targets;
  for (auto& [name, target] : by_name) {
    Row sum = without_breakdown[name];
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
    return severity_of(target.explanation);
  });
  return targets;
}

}  // namespace readlat::model
