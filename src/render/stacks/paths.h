#pragma once

#include <string>
#include <vector>

#include "model/profile/profile.h"

namespace readlat::render {

/// A profile's stacks from the root to the leaf, as folded stacks and flame graphs show them.
/// Before its outermost frame, each has its keys, its comm, and "[truncated]" if it is.
struct StackPaths {
  enum class Kind { kRoot, kUser, kKernel };
  struct Label {
    std::string text;
    Kind kind;

    auto operator<=>(const Label&) const = default;
  };
  struct Path {
    /// Indices of the labels.
    std::vector<uint32_t> labels;
    model::Amount amount;
  };

  explicit StackPaths(const model::Profile& profile);

  /// Both are sorted, and have nothing twice.
  std::vector<Label> labels;
  std::vector<Path> paths;
};

/// A comm of nothing but spaces gets quotes.
std::string visible_comm(const std::string& comm);

}  // namespace readlat::render
