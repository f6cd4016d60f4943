#include "model/explain/tree_paths.h"

#include <algorithm>

#include "model/explain/tree_frames.h"

namespace readlat::model {
namespace {

/// Paths that have only their leaves so far, and the whole stack of each.
struct UncutPaths {
  std::vector<TimePath> paths;
  std::vector<Steps> stacks;

  void add(const Wait& place, Step leaf, double ns, uint64_t samples = 0) {
    if (ns <= 0) return;
    paths.push_back({{std::move(leaf)}, ns, samples});
    stacks.push_back(steps_of(place));
  }

  void add_samples(const CallSet& calls) {
    const auto ns = static_cast<double>(time_in(calls.ns, Cause::kOnCpu));
    double all = 0;
    for (const auto& [sample, number] : calls.samples) all += static_cast<double>(number);
    if (all == 0) return add({}, {kNotSampledLeaf, NodeKind::kOnCpu}, ns);
    for (const auto& [sample, number] : calls.samples) {
      add({.frames = sample.frames, .kernel_frames = sample.kernel_frames},
          {kOnCpuLeaf, NodeKind::kOnCpu}, ns * static_cast<double>(number) / all, number);
    }
  }

  void add_waits(const CallSet& calls, Cause cause, Activity activity) {
    const auto ns = static_cast<double>(time_in(calls.ns, cause));
    double kept = 0;
    for (const auto& [wait, time] : calls.waits) {
      if (cause_of(wait.activity) == cause) kept += static_cast<double>(time);
    }
    // Cells and their waits are not read at one instant, so the waits can come to a little more.
    const double scale = kept > ns ? ns / kept : 1;
    for (const auto& [wait, time] : calls.waits) {
      if (cause_of(wait.activity) == cause)
        add(wait, leaf_for(wait), scale * static_cast<double>(time));
    }
    add({}, leaf_for({.activity = activity}), ns - kept);
  }

  void add_calls(const CallSet& calls) {
    add_samples(calls);
    add_waits(calls, Cause::kRunqueue, Activity::kRunqueue);
    add_waits(calls, Cause::kBlocked, Activity::kBlocked);
    add({}, {"[in interrupts]", NodeKind::kIrq},
        static_cast<double>(time_in(calls.ns, Cause::kIrq)));
  }
};

}  // namespace

Step leaf_for(const Wait& wait) {
  if (wait.activity == Activity::kRunqueue)
    return {wait.waker.kind == "quota" ? "[CPU quota]" : "[waiting for a CPU]",
            NodeKind::kRunqueue};
  return {wait.frames.empty() ? "[blocked, stack not kept]" : "[blocked]", NodeKind::kBlocked};
}

const char* node_kind_name(NodeKind kind) {
  constexpr std::array kNames = {"target",   "user",    "kernel", "on_cpu",
                                 "runqueue", "blocked", "irq"};
  return kNames.at(static_cast<size_t>(kind));
}

TimePaths time_paths(const CallSet& tail, const CallSet& typical, const Target& target) {
  UncutPaths all;
  all.add_calls(tail);
  const size_t first_typical = all.paths.size();
  all.add_calls(typical);
  cut_below(target, all.stacks, first_typical);
  TimePaths both;
  for (size_t i = 0; i < all.paths.size(); ++i) {
    TimePath& path = all.paths[i];
    all.stacks[i].push_back(std::move(path.steps.front()));
    path.steps = std::move(all.stacks[i]);
    (i < first_typical ? both.tail : both.typical).push_back(std::move(path));
  }
  return both;
}

}  // namespace readlat::model
