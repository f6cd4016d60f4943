#pragma once

#include <string>
#include <vector>

#include "model/explain/tree_paths.h"

/// Finds the part of a stack that is below a target.
namespace readlat::model {

/// Frames, the outermost first.
using Steps = std::vector<Step>;

/// A wait's stack without the frames of the scheduler, of the kernel's entry and of the probes.
Steps steps_of(const Wait& wait);

/// Cuts each stack down to what the target called. Those from position `typical` on are of the
/// typical calls. A function's copies and its direct recursion become one frame, and so does a run
/// of frames without names in one file.
void cut_below(const Target& target, std::vector<Steps>& stacks, size_t typical);

}  // namespace readlat::model
