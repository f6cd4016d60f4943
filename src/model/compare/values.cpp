#include <algorithm>
#include <cmath>

#include "model/compare/causes.h"
#include "model/compare/pairing.h"

namespace readlat::model {
namespace {

/// A value is named only if this many of the chosen calls were seen to have it.
constexpr double kFewestCallsWithValue = 8;
/// In the slower run, its calls take at least this many times as long as the others.
constexpr double kSlowValueFactor = 2;
/// A value with a greater share of the change has only taken another's place, as the number of a
/// descriptor can.
constexpr double kGreatestShareOfChange = 1.5;
/// A result often echoes an argument, and then the argument says more.
constexpr double kHandicapOfResult = 0.05;
/// A count has not changed if it differs by less than this per call.
constexpr double kLeastCountPerCall = 0.5;

struct CallSums {
  double calls = 0;
  double ns = 0;
  /// The same of the calls within the chosen ranks, and how many of those were looked at.
  double chosen_calls = 0;
  double chosen_ns = 0;
  double chosen_seen = 0;

  void add(const RankedCell& ranked, double share, uint64_t seen) {
    const double count = share * static_cast<double>(ranked.cell->count);
    const double time = share * static_cast<double>(total_of(ranked.cell->ns));
    calls += count;
    ns += time;
    chosen_calls += ranked.weight * count;
    chosen_ns += ranked.weight * time;
    chosen_seen += ranked.weight * static_cast<double>(seen);
  }
};

/// The calls of one run by their values.
struct CallsByValue {
  std::map<NamedValue, CallSums> values;
  /// By the name of a value: the calls for which it is known.
  std::map<std::string, CallSums> known;

  CallsByValue(const RankedCells& cells, const std::vector<std::string>& by) {
    const bool has_files =
        std::ranges::all_of(cells, [](auto& it) { return it.id->file.has_value(); });
    const auto is_key = [&by](const std::string& name) { return std::ranges::count(by, name) > 0; };
    CallSums all;
    CallSums inspected;
    for (const RankedCell& ranked : cells) {
      const Cell& cell = *ranked.cell;
      all.add(ranked, 1, cell.count);
      for (size_t i = 0; i < std::min(by.size(), ranked.row->key.size()); ++i) {
        if (const auto text = key_text(ranked.row->key[i]))
          values[{by[i], *text}].add(ranked, 1, cell.count);
      }
      if (has_files && !is_key("file"))
        values[{"file", *ranked.id->file}].add(ranked, 1, cell.count);
      if (cell.inspected.weight == 0) continue;
      inspected.add(ranked, 1, cell.inspected.seen);
      for (const auto& [value, calls] : cell.values) {
        if (is_key(value.name)) continue;
        values[{value.name, holds_code(value.name) ? stable_frame(value.value) : value.value}].add(
            ranked, std::min(1.0, ratio(calls.weight, cell.inspected.weight)), calls.seen);
      }
    }
    for (const auto& [value, sums] : values)
      known[value.name] = is_key(value.name) || value.name == "file" ? all : inspected;
  }

  CallSums of(const NamedValue& value) const {
    return values.contains(value) ? values.at(value) : CallSums{};
  }

  /// What the calls with the value add to the mean of the chosen calls.
  double part_of_mean(const NamedValue& value) const {
    const double calls = known.at(value.name).chosen_calls;
    return calls > 0 ? of(value).chosen_ns / calls : 0;
  }

  bool is_slow(const NamedValue& value) const {
    const CallSums own = of(value);
    const CallSums& all = known.at(value.name);
    const double others = all.calls - own.calls;
    return own.chosen_seen >= kFewestCallsWithValue && others >= kFewestCallsWithValue &&
           own.ns / own.calls >= kSlowValueFactor * (all.ns - own.ns) / others;
  }
};

/// The means per call, of the counts that every chosen call has.
std::map<std::string, double> counts_per_call(const RankedCells& cells) {
  std::map<std::string, std::pair<double, size_t>> sums;
  double calls = 0;
  size_t chosen = 0;
  for (const auto& [row, id, cell, weight] : cells) {
    if (weight == 0) continue;
    ++chosen;
    calls += weight * static_cast<double>(cell->count);
    EventCounts counts = cell->counters;
    // A clock only repeats the time on the CPU.
    std::erase_if(counts,
                  [](const auto& it) { return it.first.find("-clock") != std::string::npos; });
    counts.try_emplace("page-faults", cell->page_faults);
    counts.try_emplace("bytes asked for", cell->bytes_asked);
    for (const auto& [name, count] : counts) {
      if (!count) continue;
      sums[name].first += weight * static_cast<double>(*count);
      ++sums[name].second;
    }
  }
  std::map<std::string, double> means;
  for (const auto& [name, sum] : sums) {
    if (sum.second == chosen) means[name] = sum.first / calls;
  }
  return means;
}

}  // namespace

std::optional<ValueChange> changed_value(const Sides<RankedCells>& cells,
                                         const std::vector<std::string>& by, const Shift& shift) {
  const Sides<CallsByValue> runs{{{cells[kBefore], by}, {cells[kAfter], by}}};
  const size_t slower = shift.change() > 0 ? kAfter : kBefore;
  std::optional<ValueChange> best;
  double best_score = -1;
  for (const auto& [value, sums] : runs[slower].values) {
    if (differs_between_runs(value.name) || value.value.starts_with("0x") ||
        !runs[1 - slower].known.contains(value.name) || !runs[slower].is_slow(value))
      continue;
    const double share =
        (runs[kAfter].part_of_mean(value) - runs[kBefore].part_of_mean(value)) / shift.change();
    const double score = std::min(share, 1.0) -
                         sums.calls / runs[slower].known.at(value.name).calls -
                         (value.name == "ret" ? kHandicapOfResult : 0);
    if (share < kMostOfChange || share > kGreatestShareOfChange || score <= best_score) continue;
    best_score = score;
    best = ValueChange{.value = value};
    for (const size_t side : kSides) {
      const CallSums own = runs[side].of(value);
      if (own.calls > 0) best->mean_ns[side] = own.ns / own.calls;
      best->share_of_calls[side] = own.calls / runs[side].known.at(value.name).calls;
    }
  }
  return best;
}

std::vector<CountChange> changed_counts(const Sides<RankedCells>& cells, const Shift& shift) {
  const size_t slower = shift.change() > 0 ? kAfter : kBefore;
  const auto after = counts_per_call(cells[kAfter]);
  std::vector<CountChange> counts;
  for (const auto& [name, before] : counts_per_call(cells[kBefore])) {
    if (!after.contains(name)) continue;
    const Sides<double> means{before, after.at(name)};
    const double growth = means[slower] - means[1 - slower];
    // Rare events come by chance, with a variance that equals their number.
    const double noise =
        std::sqrt(before / shift.calls[kBefore] + means[kAfter] / shift.calls[kAfter]);
    if (growth >= std::max(kLeastCountPerCall, normal_bound(kRiskOfNoise) * noise) &&
        means[slower] >= kLeastFactor * means[1 - slower])
      counts.push_back({name, means});
  }
  std::ranges::stable_sort(counts, std::greater(), [slower](const CountChange& count) {
    return (count.per_call[slower] + 1) / (count.per_call[1 - slower] + 1);
  });
  return counts;
}

}  // namespace readlat::model
