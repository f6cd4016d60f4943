#pragma once

#include <string>
#include <vector>

#include "model/profile/profile.h"

namespace readlat::render {

/// What stands before a stack's outermost frame: its keys, its comm, and "[truncated]" if it is.
std::vector<std::string> roots_of(const model::Profile& profile, const model::Stack& stack);

/// A profile's stacks from the roots to the leaf, as folded stacks show them.
struct StackPaths {
  struct Path {
    /// Indices of the labels.
    std::vector<uint32_t> labels;
    model::Amount amount;
  };

  explicit StackPaths(const model::Profile& profile);

  /// Both are sorted, and have nothing twice.
  std::vector<std::string> labels;
  std::vector<Path> paths;
};

/// A comm of nothing but spaces gets quotes.
std::string visible_comm(const std::string& comm);

}  // namespace readlat::render
