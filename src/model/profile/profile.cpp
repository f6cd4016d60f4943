#include "model/profile/profile.h"

#include <fmt/core.h>

#include <map>
#include <tuple>

#include "base/units.h"
#include "model/merge.h"

namespace readlat::model {
namespace {

void renumber_frames(Profile& profile) {
  std::map<Frame, uint32_t> numbers;
  std::vector<const uint32_t*> number_of(profile.frames.size());
  for (const auto& row : profile.rows) {
    for (const uint32_t index : row.stack.frames) {
      if (number_of[index] == nullptr) number_of[index] = &numbers[profile.frames[index]];
    }
  }
  profile.frames.clear();
  for (auto& [frame, number] : numbers) {
    number = static_cast<uint32_t>(profile.frames.size());
    profile.frames.push_back(frame);
  }
  for (auto& row : profile.rows) {
    for (uint32_t& index : row.stack.frames) index = *number_of[index];
  }
}

std::string name_with_origin(const std::string& name, const std::optional<std::string>& wanted) {
  return wanted ? fmt::format("{} (substitute for {})", name, *wanted) : name;
}

std::string during_label(const During& during) {
  std::map<std::optional<std::string>, std::vector<std::string>> by_origin;
  for (const auto& target : during.targets) by_origin[target.substitute_for].push_back(target.name);
  std::string text;
  for (const auto& [wanted, names] : by_origin) {
    text += (text.empty() ? "" : " and ") + name_with_origin(list_briefly(names), wanted);
  }
  if (during.slower_than_ns == 0) return text;
  return fmt::format("calls of {} or more to {}", format_ns(during.slower_than_ns), text);
}

}  // namespace

std::string frame_label(const Frame& frame) {
  if (frame.source.empty()) return frame.function;
  return fmt::format("{} ({}:{})", frame.function, frame.source.substr(frame.source.rfind('/') + 1),
                     frame.line);
}

bool has_substitute(const Sampling& sampling) {
  const auto stands_in = [](const Target& target) { return target.substitute_for.has_value(); };
  return sampling.substitute_for ||
         (sampling.during && std::ranges::any_of(sampling.during->targets, stands_in));
}

std::string event_label(const Sampling& sampling) {
  return name_with_origin(sampling.event, sampling.substitute_for) +
         (sampling.during ? " during " + during_label(*sampling.during) : "");
}

double SampleLedger::share_running() const {
  if (running_ns >= enabled_ns) return 1;
  return static_cast<double>(running_ns) / static_cast<double>(enabled_ns);
}

std::optional<size_t> key_index(const Profile& profile, std::string_view name) {
  const auto found = std::ranges::find(profile.keys, name);
  if (found == profile.keys.end()) return std::nullopt;
  return found - profile.keys.begin();
}

void SampleLedger::add(const SampleLedger& more) {
  using L = SampleLedger;
  for (const auto figure :
       {&L::filtered, &L::lost, &L::lost_records, &L::throttles, &L::throttled_ns, &L::enabled_ns,
        &L::running_ns, &L::undecided_running, &L::undecided_unmatched, &L::undecided_no_room,
        &L::calls, &L::calls_lost, &L::calls_skipped, &L::calls_unseen, &L::unprobed_processes}) {
    add_exactly(this->*figure, more.*figure);
  }
  add_if_both(probes_missed, more.probes_missed);
}

void normalize(Profile& profile) {
  renumber_frames(profile);
  std::ranges::sort(profile.rows, {}, &StackRow::stack);
  std::vector<StackRow> joined;
  joined.reserve(profile.rows.size());
  for (auto& row : profile.rows) {
    if (!joined.empty() && joined.back().stack == row.stack) {
      joined.back().amount += row.amount;
      joined.back().offsets.add(row.offsets);
    } else {
      joined.push_back(std::move(row));
    }
  }
  std::ranges::stable_sort(joined, std::greater(), [](auto& row) { return row.amount.weight; });
  profile.rows = std::move(joined);
}

Amount total_of(const Profile& profile) {
  Amount total;
  for (const auto& row : profile.rows) total += row.amount;
  return total;
}

uint64_t count_taken(const Profile& profile) {
  const auto& ledger = profile.ledger;
  return total_of(profile).count + ledger.filtered + ledger.undecided() + ledger.lost;
}

uint64_t count_truncated(const Profile& profile) {
  uint64_t count = 0;
  for (const auto& row : profile.rows) count += row.stack.truncated ? row.amount.count : 0;
  return count;
}

std::vector<FunctionTotal> rank_functions(const Profile& profile) {
  std::vector<FunctionTotal> functions;
  std::vector<size_t> function_of;
  std::map<std::pair<std::string_view, std::string_view>, size_t> known;
  for (const auto& frame : profile.frames) {
    const auto [entry, added] = known.try_emplace({frame.function, frame.file}, functions.size());
    if (added) functions.push_back({&frame});
    function_of.push_back(entry->second);
  }
  std::vector<const StackRow*> counted_for(functions.size());
  for (const auto& row : profile.rows) {
    if (row.stack.frames.empty()) continue;
    functions[function_of[row.stack.frames.front()]].self += row.amount;
    for (const uint32_t index : row.stack.frames) {
      const size_t function = function_of[index];
      if (counted_for[function] != &row) functions[function].total += row.amount;
      counted_for[function] = &row;
    }
  }
  std::ranges::stable_sort(functions, std::greater(), [](const FunctionTotal& function) {
    return std::tuple(function.self.weight, function.total.weight);
  });
  return functions;
}

}  // namespace readlat::model
