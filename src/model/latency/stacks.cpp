#include "model/latency/stacks.h"

#include <algorithm>

#include "base/strings.h"

namespace readlat::model {
namespace {

constexpr std::string_view kKernelMark = "_[k]";

std::string cell_of(const RowId& id, size_t position) {
  return id.has_given_up(position) ? "(other)" : key_text(id.key[position]).value_or("-");
}

}  // namespace

std::string stack_key(const std::vector<StackFrame>& frames) {
  std::string key;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    if (!key.empty()) key += ';';
    for (const char byte : frame->name) key += byte == ';' ? "\\x3b" : std::string(1, byte);
    if (frame->kernel) key += kKernelMark;
  }
  return key;
}

std::vector<StackFrame> frames_of(std::string_view key) {
  std::vector<StackFrame> frames;
  for (auto name : split(key, ';')) {
    const bool kernel = name.ends_with(kKernelMark);
    if (kernel) name.remove_suffix(kKernelMark.size());
    frames.push_back({std::string(name), kernel});
  }
  std::ranges::reverse(frames);
  return frames;
}

std::optional<Profile> latency_profile(const LatencyReport& report) {
  const auto position_of = [&report](const char* name) {
    return static_cast<size_t>(std::ranges::find(report.by, name) - report.by.begin());
  };
  const size_t stack = position_of("stack"), comm = position_of("comm");
  if (stack == report.by.size()) return std::nullopt;
  Profile profile{.info = report.info,
                  .sampling = {.event = "latency", .unit = "ns"},
                  .ledger_of_calls = report.ledger};
  const bool by_comm = comm < report.by.size();
  const bool target_is_key = by_comm && report.targets.size() > 1;
  if (target_is_key) profile.keys.emplace_back("target");
  std::vector<size_t> other_keys;
  for (size_t position = 0; position < report.by.size(); ++position) {
    if (position == stack || position == comm) continue;
    other_keys.push_back(position);
    profile.keys.push_back(report.by[position]);
  }
  for (const auto& [id, row] : report.rows) {
    const auto& wanted = id.target.substitute_for;
    const auto target = id.target.name + (wanted ? " (for " + *wanted + ")" : "");
    if (wanted) profile.sampling.substitute_for = wanted;
    StackRow stacked{.stack = {.comm = by_comm ? cell_of(id, comm) : target},
                     .amount = {row.latency.count(), row.latency.sum_ns}};
    if (target_is_key) stacked.stack.key.push_back(target);
    for (const size_t position : other_keys) stacked.stack.key.push_back(cell_of(id, position));
    for (auto& [name, kernel] : frames_of(cell_of(id, stack))) {
      stacked.stack.frames.push_back(static_cast<uint32_t>(profile.frames.size()));
      profile.frames.push_back({.function = std::move(name),
                                .file = kernel ? "[kernel.kallsyms]" : "[unknown]",
                                .kernel = kernel});
    }
    profile.rows.push_back(std::move(stacked));
  }
  normalize(profile);
  return profile;
}

}  // namespace readlat::model
