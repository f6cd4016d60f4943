#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/explain/call_set.h"
#include "model/explain/tree_paths.h"
#include "model/profile/profile.h"

/// The time of two sets of calls, top-down from their target.
namespace readlat::model {

/// Fewer samples than this are too few to say how time on the CPU divides.
constexpr uint64_t kFewestSamples = 10;

/// A frame, or a leaf that says what the thread did in the frame above it. Times are means per
/// call, and those of a frame's children add up to its own.
struct TimeNode {
  std::string name;
  NodeKind kind = NodeKind::kTarget;
  double tail_ns = 0;
  /// Unknown if the tail was on the CPU here, and the typical calls have too few samples. Their
  /// time on the CPU is then in one leaf below the target.
  std::optional<double> typical_ns = 0;
  /// How much longer the tail is here. Where `typical_ns` is unknown, this supposes that the
  /// typical calls' time on the CPU divides as the tail's does.
  double excess_ns = 0;
  /// The part of `excess_ns` that is on the CPU.
  double cpu_excess_ns = 0;
  /// The tail's.
  uint64_t samples = 0;
  uint64_t typical_samples = 0;
  /// The longest in the tail first.
  std::vector<TimeNode> children;
};

/// Rounds a time of the tree.
uint64_t whole_ns(double ns);

/// `calls` are the tail and `base` the typical calls, of which there may be none.
TimeNode time_tree(const CallSet& calls, const CallSet& base, const Target& target);

/// The way down to the deepest frame that holds most of the difference between the two sets.
struct HotPath {
  /// From the target down. It is the target alone if the time is the target's own. Frames without
  /// a name are left off the end.
  std::vector<Step> frames;
  /// The last frame's share of the difference, at most 1.
  double share = 0;
  /// The tail's samples in the last frame.
  uint64_t samples = 0;
  /// Most of the last frame's difference is on the CPU, so `share` is an estimate from samples.
  bool sampled = false;
  /// The position in `frames` of the first one with a name in which the typical calls were hardly
  /// ever seen. This is the slow helper, where the last frame is only something that it calls.
  /// If the typical calls have too few samples to tell, it is the program's deepest function.
  std::optional<size_t> only_in_tail;

  bool has_too_few_samples() const { return sampled && samples < kFewestSamples; }

  /// It ends where stacks could not be named or kept, so it says nothing of the code.
  bool is_nameless() const {
    return frames.back().name == kUnknownFrame || frames.back().name == kNoRoomFrame;
  }
};

/// Nothing if the tail is no longer, or if no frame is known to hold most of the difference.
std::optional<HotPath> hot_path(const TimeNode& tree);

/// The same by the time on the CPU alone, though `share` is still of the whole difference. This
/// path can be nameless.
std::optional<HotPath> hot_cpu_path(const TimeNode& tree);

}  // namespace readlat::model
