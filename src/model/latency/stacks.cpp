#include "model/latency/stacks.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "base/units.h"

namespace readlat::model {
namespace {

constexpr std::string_view kKernelMark = "_[k]";

std::string cell_of(const RowId& id, size_t position) {
  return id.has_given_up(position) ? "(other)" : key_text(id.key[position]).value_or("-");
}

bool shows_tail(const Explanation& it) {
  return it.finding != Finding::kTooFewCalls && it.tail.count > 0;
}

uint32_t add_frame(Profile& profile, std::string name, bool kernel) {
  profile.frames.push_back({.function = std::move(name),
                            .file = kernel ? "[kernel.kallsyms]" : kUnknownFrame,
                            .kernel = kernel});
  return static_cast<uint32_t>(profile.frames.size() - 1);
}

/// Adds a row for each leaf and each set of calls. `frames` are the node's callers.
void add_leaves(Profile& profile, const TimeNode& node, std::vector<uint32_t> frames,
                const char* tail_name) {
  // In a flame graph, a frame's own time on the CPU is the part with nothing on top.
  if (node.name != kOnCpuLeaf)
    frames.insert(frames.begin(), add_frame(profile, node.name, node.kind == NodeKind::kKernel));
  for (const TimeNode& child : node.children) add_leaves(profile, child, frames, tail_name);
  if (!node.children.empty()) return;
  const auto add = [&](const char* calls, uint64_t samples, double ns) {
    if (whole_ns(ns) > 0)
      profile.rows.push_back({{.key = {calls}, .frames = frames}, {samples, whole_ns(ns)}});
  };
  add(tail_name, node.samples, node.tail_ns);
  add("typical", node.typical_samples, node.typical_ns.value_or(0));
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

std::optional<Profile> profile_by_stack(const LatencyReport& report) {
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
      stacked.stack.frames.push_back(add_frame(profile, std::move(name), kernel));
    }
    profile.rows.push_back(std::move(stacked));
  }
  normalize(profile);
  return profile;
}

ShownTree shown_tree(const Explanation& it) {
  if (!shows_tail(it)) return {time_tree(it.all, {}, it.target), "all"};
  return {time_tree(it.tail, it.baseline(), it.target), "tail"};
}

Profile explained_profile(const LatencyReport& report, std::span<const TargetExplanation> targets) {
  Profile profile{.info = report.info,
                  .sampling = {.event = "latency_per_call", .unit = "ns"},
                  .keys = {"calls"},
                  .ledger_of_calls = report.ledger};
  std::map<std::string_view, uint64_t> counts;
  for (const auto& target : targets) {
    const Explanation& it = target.explanation;
    const auto [tree, name] = shown_tree(it);
    add_leaves(profile, tree, {}, name);
    if (it.target.substitute_for) profile.sampling.substitute_for = it.target.substitute_for;
    counts[name] += shows_tail(it) ? it.tail.count : it.all.count;
    if (tree.typical_ns > 0) counts["typical"] += it.typical.count;
  }
  std::vector<std::string> sets;
  sets.reserve(counts.size());
  for (const auto& [name, count] : counts)
    sets.push_back(fmt::format("{} {}", name, format_count(count, "call")));
  profile.explained_calls = sets.empty() ? "no calls" : join(sets, ", ");
  normalize(profile);
  return profile;
}

std::optional<Profile> latency_profile(const LatencyReport& report) {
  if (auto by_stack = profile_by_stack(report)) return by_stack;
  const auto targets = explain_targets(report);
  if (targets.empty()) return std::nullopt;
  return explained_profile(report, targets);
}

}  // namespace readlat::model
