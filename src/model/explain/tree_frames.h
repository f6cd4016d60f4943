#pragma once

#include <string>
#include <vector>

#include "model/explain/tree_paths.h"

/// Finds the part of a stack that is below a target.
namespace readlat::model {

/// Frames, the outermost first.
using Steps = std::vector<Step>;

/// "foo.isra.0 [ext4]" is "foo [ext4]".
std::string without_copy_suffix(const std::string& name);

/// The same, and "libfoo.so+0x1a2b" is "[libfoo.so]", so that the places in one file add up.
std::string name_in_tree(const std::string& frame);

/// A wait's stack without the frames of the scheduler, of the kernel's entry and of the probes.
Steps steps_of(const Wait& wait);

/// Cuts each stack down to what the target called. Those from position `typical` on are of the
/// typical calls. A function's copies and its direct recursion become one frame, and so does a run
/// of frames without names in one file.
void cut_below(const Target& target, std::vector<Steps>& stacks, size_t typical);

}  // namespace readlat::model
