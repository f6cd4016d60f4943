#pragma once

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
std::optional<Profile> latency_profile(const LatencyReport& report);

}  // namespace readlat::model
