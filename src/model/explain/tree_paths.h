#pragma once

#include <string>
#include <vector>

#include "model/explain/call_set.h"
#include "model/latency/report.h"

/// Turns the samples and waits of calls into paths that lead down from their target.
namespace readlat::model {

/// The first three are frames. The others are leaves, which say what the thread was doing.
enum class NodeKind { kTarget, kUser, kKernel, kOnCpu, kRunqueue, kBlocked, kIrq };

/// "target", "user", "kernel", "on_cpu", "runqueue", "blocked" or "irq".
const char* node_kind_name(NodeKind kind);

inline bool is_frame(NodeKind kind) {
  return kind <= NodeKind::kKernel;
}

/// The leaf of a sample, and that of time on the CPU for which there is none.
constexpr const char* kOnCpuLeaf = "[on the CPU]";
constexpr const char* kNotSampledLeaf = "[on the CPU, not sampled]";

struct Step {
  /// Escaped. It is in brackets unless it is a function's: frames without names are "[libfoo.so]".
  std::string name;
  NodeKind kind = NodeKind::kUser;

  bool is_named() const { return !name.starts_with('['); }

  auto operator<=>(const Step&) const = default;
};

/// "[blocked]", "[waiting for a CPU]" ...
Step leaf_for(const Wait& wait);

/// A part of the time of a set of calls.
struct TimePath {
  /// The frames below the target, the outermost first, and then a leaf.
  std::vector<Step> steps;
  /// The sum over all the calls.
  double ns = 0;
  uint64_t samples = 0;
};

/// The paths of each set add up to its time. Several can have the same steps.
struct TimePaths {
  std::vector<TimePath> tail;
  std::vector<TimePath> typical;
};

/// The stacks of both sets are cut at the same place, so that their paths can be compared.
TimePaths time_paths(const CallSet& tail, const CallSet& typical, const Target& target);

}  // namespace readlat::model
