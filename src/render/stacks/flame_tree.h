#pragma once

#include <array>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "model/profile/profile.h"

namespace readlat::render {

/// The stacks of a flame graph. It has one side for a profile, and two for a comparison.
struct FlameTree {
  /// The script knows these by their numbers.
  enum class Kind { kRoot, kUser, kKernel, kLeftOut };

  struct Label {
    std::string text;
    /// Empty if it is not known.
    std::string file;
    Kind kind = Kind::kRoot;

    auto operator<=>(const Label&) const = default;
  };

  using Amounts = std::array<model::Amount, 2>;

  /// What each side's weight is multiplied by. A frame's width is the sum of the products.
  using Factors = std::array<double, 2>;

  struct Path {
    /// Indices of the labels, from the root to the leaf.
    std::vector<uint32_t> labels;
    Amounts amounts;
  };

  /// A frame of the graph.
  struct Box {
    /// Those that lead through it.
    std::span<const Path> paths;
    Amounts amounts;
    double start = 0;
    double width = 0;
    /// The root has 0, and no label.
    size_t depth = 0;
    /// It is not on the first of its caller's paths.
    bool starts_stack = false;

    uint32_t label() const { return paths.front().labels[depth - 1]; }

    /// The greatest is the widest. Of equal ones, it is the nearest to the root.
    bool operator<(const Box& other) const {
      return std::tuple(width, other.depth, other.start) < std::tuple(other.width, depth, start);
    }
  };

  explicit FlameTree(const model::Profile& profile);

  /// Frames pair if their labels are equal.
  FlameTree(const model::Profile& before, const model::Profile& after, Factors scale);

  double width_of(const Amounts& amounts) const;
  Box root() const;
  std::vector<Box> callees_of(const Box& box) const;

  /// Without those of the kind kLeftOut.
  size_t count_frames() const;

  /// Keeps the widest frames that the page can hold in about `bytes`. What a stack loses becomes a
  /// frame of the kind kLeftOut for each file, so that a search for a library stays exact.
  void shrink_to(size_t bytes);

  Factors factors{1, 0};
  std::vector<Label> labels;
  /// Sorted, with nothing twice.
  std::vector<Path> paths;

 private:
  void cut_paths(const std::vector<size_t>& lengths);
};

}  // namespace readlat::render
