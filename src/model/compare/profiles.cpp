#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/shell_word.h"
#include "base/units.h"
#include "model/compare/causes.h"
#include "model/compare/rows.h"
#include "model/explain/tree.h"
#include "model/merge.h"
#include "readlat/error.h"

namespace readlat::model {
namespace {

/// A function only passes a change on if one callee has this share of it.
constexpr double kPassedOnShare = 0.9;
/// Runs whose lengths differ by a greater factor get a note.
constexpr double kLikeLengthFactor = 1.1;

/// Turns amounts of samples into changes on one scale.
class Scaler {
 public:
  /// The margins of `figures` changes hold together.
  Scaler(const Sides<Profile>& profiles, ProfileScale scale, size_t figures)
      : z_(normal_bound((1 - Comparison::kConfidence) / 2 / static_cast<double>(figures))) {
    for (const size_t side : kSides) {
      const Amount all = total_of(profiles[side]);
      samples_[side] = all.count;
      const std::array divisors{1.0, profiles[side].info.seconds, static_cast<double>(all.weight)};
      const double divisor = divisors.at(static_cast<size_t>(scale));
      factors_[side] = divisor > 0 ? 1 / divisor : 0;
      usual_period_[side] = all.count > 0
                                ? ratio(all.weight, all.count)
                                : static_cast<double>(profiles[side].sampling.period.value_or(1));
    }
  }

  WeightChange change_of(const Sides<Amount>& amounts) const {
    WeightChange change;
    double variance = 0;
    for (const size_t side : kSides) {
      const auto [count, weight] = amounts[side];
      change.samples[side] = count;
      change.weight[side] = static_cast<double>(weight) * factors_[side];
      // A count of samples has its own size as its variance. One more allows for a count of 0.
      const double period =
          (count > 0 ? ratio(weight, count) : usual_period_[side]) * factors_[side];
      variance += period * period * static_cast<double>(count + 1);
    }
    change.margin = z_ * std::sqrt(variance);
    const auto [less, more] = std::ranges::minmax(change.weight);
    change.is_clear = more - less > change.margin && more >= kLeastFactor * less &&
                      std::ranges::max(change.samples) >= kFewestSamples;
    return change;
  }

  /// The same for a function, whose change is not clear if it only kept pace with the whole.
  WeightChange change_of_part(const Sides<Amount>& amounts) const {
    WeightChange change = change_of(amounts);
    const size_t more = change.change() > 0 ? kAfter : kBefore;
    const auto share = [&](size_t side) { return ratio(amounts[side].count, samples_[side]); };
    const auto variance = [&](size_t side) {
      return variance_of_share(static_cast<double>(amounts[side].count),
                               static_cast<double>(samples_[side]));
    };
    change.is_clear &=
        change.weight[more] >= kSpeedFactor * change.weight[1 - more] ||
        share(more) - share(1 - more) > z_ * std::sqrt(variance(kBefore) + variance(kAfter));
    return change;
  }

 private:
  double z_;
  Sides<uint64_t> samples_{};
  Sides<double> factors_{};
  Sides<double> usual_period_{};
};

struct FunctionAmounts {
  Sides<Amount> self;
  Sides<Amount> total;
  std::map<const FunctionAmounts*, Sides<Amount>> callees;
};

std::map<Frame, FunctionAmounts> amounts_by_function(const Sides<Profile>& profiles) {
  std::map<Frame, FunctionAmounts> functions;
  for (const size_t side : kSides) {
    std::vector<FunctionAmounts*> of_frame;
    for (const Frame& frame : profiles[side].frames) of_frame.push_back(&functions[frame]);
    for (const auto& [stack, amount, offsets] : profiles[side].rows) {
      std::set<uint32_t> seen;
      const FunctionAmounts* callee = nullptr;
      for (const uint32_t index : stack.frames) {
        FunctionAmounts& function = *of_frame[index];
        if (seen.insert(index).second) {
          function.total[side] += amount;
          (callee == nullptr ? function.self : function.callees[callee])[side] += amount;
        }
        callee = &function;
      }
    }
  }
  return functions;
}

void compare_functions(ProfileChange& change) {
  for (const size_t side : kSides) {
    if (change.scale != ProfileScale::kShare || total_of(change.profiles[side]).weight > 0)
      continue;
    throw Error(fmt::format("the run {} has no samples, and so no shares", kSideNames[side]),
                "Leave out --scale share, or record a longer run.");
  }
  const auto functions = amounts_by_function(change.profiles);
  const auto can_be_clear = [](const auto& function) {
    const auto& [before, after] = function.second.total;
    return std::max(before.count, after.count) >= kFewestSamples;
  };
  const auto tried = static_cast<size_t>(std::ranges::count_if(functions, can_be_clear));
  const Scaler scaler(change.profiles, change.scale, 2 * tried + 1);
  change.whole =
      Scaler(change.profiles, change.scale, 1)
          .change_of({total_of(change.profiles[kBefore]), total_of(change.profiles[kAfter])});
  for (const auto& [frame, amounts] : functions) {
    FunctionChange function{frame, scaler.change_of_part(amounts.self),
                            scaler.change_of_part(amounts.total)};
    const double own = function.total.change();
    function.only_passes_on = std::ranges::any_of(amounts.callees, [&](const auto& callee) {
      return own != 0 && scaler.change_of(callee.second).change() / own >= kPassedOnShare;
    });
    change.functions.push_back(std::move(function));
  }
}

void note_other_programs(const Sides<Profile>& profiles, std::vector<std::string>& notes) {
  Sides<std::vector<std::string>> programs;
  for (const size_t side : kSides) {
    Names files;
    for (const Frame& frame : profiles[side].frames) files.insert(frame.file);
    std::ranges::copy_if(files, std::back_inserter(programs[side]), is_program_file);
  }
  const auto& [before, after] = programs;
  if (before.empty() || after.empty() || std::ranges::find_first_of(before, after) != before.end())
    return;
  notes.push_back(fmt::format(
      "the runs seem to be of different programs, whose functions are not paired: {} before, and "
      "{} after. If they are two builds of one, give --pair {}",
      list_briefly(before), list_briefly(after), shell_word(before[0] + '=' + after[0])));
}

void note_differences(const ProfileChange& change, std::vector<std::string>& notes) {
  const auto& [before, after] = change.profiles;
  if (event_label(before.sampling) != event_label(after.sampling)) {
    notes.push_back(fmt::format("the runs sampled different things: {} before, and {} after",
                                event_label(before.sampling), event_label(after.sampling)));
  }
  if (before.sampling.user_only != after.sampling.user_only)
    notes.emplace_back("only one of the runs sampled the kernel, whose functions the other lacks");
  if (before.sampling.unwind != after.sampling.unwind)
    notes.emplace_back("the runs read their stacks in different ways, which can change the totals");
  const auto [shorter, longer] = std::minmax(before.info.seconds, after.info.seconds);
  if (change.scale == ProfileScale::kTotal && longer > kLikeLengthFactor * shorter) {
    notes.push_back(fmt::format(
        "the runs lasted {} and {}. Their totals are compared, which suits the same work done "
        "twice; for a steady load, give --scale rate",
        format_seconds(before.info.seconds), format_seconds(after.info.seconds)));
  }
  for (const size_t side : kSides) {
    const Profile& profile = change.profiles[side];
    const SampleLedger& ledger = profile.ledger;
    if (ledger.filtered > 0 && change.profiles[1 - side].ledger.filtered == 0) {
      notes.push_back(fmt::format(
          "{}: a filter dropped {}, and none in the other run. Record both with the same options",
          kSideNames[side], format_count(ledger.filtered, "sample")));
    }
    if (too_many_missing(ledger.lost + ledger.undecided(), count_taken(profile)) ||
        ledger.throttles > 0 || ledger.shared_counter() || !profile.info.missed_cpus.empty()) {
      notes.push_back(fmt::format(
          "{}: some samples were lost or never taken, so its figures are too low; readlat report "
          "says why",
          kSideNames[side]));
    }
  }
}

/// The profile of the same event, and if possible of the same calls. All clocks count alike.
const Profile* counterpart_of(const Profile& profile, const std::vector<Profile>& others) {
  const Sampling& own = profile.sampling;
  const Profile* found = nullptr;
  for (const Profile& other : others) {
    if (event_label(other.sampling) == event_label(own)) return &other;
    if (other.sampling.event == own.event || (own.unit == "ns" && other.sampling.unit == "ns"))
      found = &other;
  }
  return found;
}

std::string event_list(const std::vector<Profile>& profiles) {
  std::vector<std::string> events;
  events.reserve(profiles.size());
  for (const Profile& profile : profiles) events.push_back(event_label(profile.sampling));
  return list_briefly(events);
}

Renames chosen_files(const std::vector<Profile>& before, const std::vector<Profile>& after,
                     const std::vector<std::string>& pairs) {
  Sides<Names> files;
  for (const size_t side : kSides) {
    for (const Profile& profile : side == kBefore ? before : after) {
      for (const Frame& frame : profile.frames) files[side].insert(frame.file);
    }
    files[side].erase("");
  }
  Renames chosen;
  for (const auto& text : pairs) chosen.insert(parse_pair(text, "file", files));
  return chosen;
}

}  // namespace

Renames pair_frames(Sides<Profile>& profiles, const Renames& chosen) {
  Sides<FunctionsByFile> functions;
  for (const size_t side : kSides) {
    for (const Frame& frame : profiles[side].frames)
      functions[side][frame.file].insert(stable_frame(frame.function));
  }
  Renames files;
  for (const auto& [before, after] : chosen) {
    if (!functions[kBefore].contains(before) || !functions[kAfter].contains(after)) continue;
    if (before != after) files[before] = after;
    functions[kBefore].erase(before);
    functions[kAfter].erase(after);
  }
  files.merge(pair_files(functions));
  Renames comms;
  for (const auto& [before, after] : files) comms[comm_of(before)] = comm_of(after);
  for (auto& row : profiles[kBefore].rows) row.stack.comm = renamed(comms, row.stack.comm);
  for (Profile& profile : profiles) {
    for (Frame& frame : profile.frames) {
      const auto& file = &profile == &profiles[kBefore] ? renamed(files, frame.file) : frame.file;
      auto function = stable_frame(frame.function);
      if (function == '[' + file_name_of(frame.file) + ']')
        function = '[' + file_name_of(file) + ']';
      frame = {.function = std::move(function), .file = file, .kernel = frame.kernel};
    }
    profile.keys.clear();
    for (auto& row : profile.rows) {
      row.stack.key.clear();
      row.offsets = {};
    }
    normalize(profile);
  }
  return files;
}

void compare_profiles(const std::vector<Profile>& before, const std::vector<Profile>& after,
                      const CompareOptions& options, Comparison& result) {
  const Renames chosen = chosen_files(before, after, options.pairs);
  for (const Profile& second : after) {
    const Profile* first = counterpart_of(second, before);
    if (first == nullptr) continue;
    ProfileChange change{.profiles = {*first, second}, .scale = options.scale};
    for (const auto& [from, to] : pair_frames(change.profiles, chosen)) {
      const Pairing pairing{"file", from, to};
      if (std::ranges::count(result.pairings, pairing) == 0) result.pairings.push_back(pairing);
    }
    compare_functions(change);
    note_other_programs(change.profiles, result.notes);
    note_differences(change, result.notes);
    result.profiles.push_back(std::move(change));
  }
  const auto events = fmt::format("the run before sampled {}, and the run after {}",
                                  event_list(before), event_list(after));
  if (result.profiles.empty() && result.rows.empty())
    throw Error(events, "Samples of different events do not compare. Give both runs the same -e.");
  if (result.profiles.size() < std::max(before.size(), after.size()))
    result.notes.push_back(events + "; only the same events are compared");
}

}  // namespace readlat::model
