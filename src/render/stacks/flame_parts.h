#pragma once

#include <string>
#include <vector>

#include "render/stacks/flame_tree.h"

/// What a flame graph's element and its file are made of.
namespace readlat::render {

/// One way of comparing two profiles.
struct FlameMeasure {
  /// "total", "rate" or "share".
  std::string name;
  /// For the reader.
  std::string words;
  FlameTree::Factors factors;
};

struct Flames {
  /// What a count and a weight stand for. The script knows these by their numbers.
  enum class Figures { kSamples, kCalls, kPerCall };

  FlameTree tree;
  Figures figures = Figures::kSamples;
  /// A weight is in nanoseconds, and not a number of events.
  bool is_time = false;
  /// Only a comparison has these. The tree's factors are those of the first.
  std::vector<FlameMeasure> measures;
  std::string heading;
  /// Lines below the heading.
  std::vector<std::string> notes;
};

/// For HTML and XML alike. A very long text is cut.
std::string flame_text(std::string_view text);

/// The JSON that script/flame_tree.js reads. It has no character that HTML or XML would take for
/// markup.
std::string flame_data(const Flames& flames);

struct FlamePicture {
  /// SVG elements.
  std::string markup;
  size_t height = 0;
};

/// The heading and the wide frames, for a viewer that runs no script.
FlamePicture flame_picture(const Flames& flames);

}  // namespace readlat::render
