#pragma once

#include <span>

#include "model/explain/explanation.h"
#include "model/explain/tree.h"
#include "model/profile/profile.h"

/// The key "stack", whose values are as in a file of folded stacks: "main;parse;read;vfs_read_[k]".
namespace readlat::model {

struct StackFrame {
  /// Escaped.
  std::string name;
  bool kernel = false;
};

/// In both, the frames start at the leaf.
std::string stack_key(const std::vector<StackFrame>& frames);
std::vector<StackFrame> frames_of(std::string_view key);

/// The calls of each stack, weighted by their time. Nothing if the report is not by stack.
std::optional<Profile> profile_by_stack(const LatencyReport& report);

/// A target's tail beside its typical calls; or all its calls, if they are too few to have a tail.
struct ShownTree {
  TimeNode tree;
  /// "tail" or "all".
  const char* calls;
};
ShownTree shown_tree(const Explanation& it);

/// Those trees of the targets. The key "calls" is "tail", "typical" or "all".
Profile explained_profile(const LatencyReport& report, std::span<const TargetExplanation> targets);

/// The first of those two that the report has, if any.
std::optional<Profile> latency_profile(const LatencyReport& report);

}  // namespace readlat::model
