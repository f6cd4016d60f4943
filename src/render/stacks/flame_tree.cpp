#include "render/stacks/flame_tree.h"

#include <algorithm>
#include <map>
#include <queue>

#include "render/stacks/paths.h"

namespace readlat::render {
namespace {

using Label = FlameTree::Label;
using Path = FlameTree::Path;

/// What the page's data takes for a frame, for the figures at the end of a stack, and for a label
/// besides its text.
constexpr size_t kBytesPerFrame = 5;
constexpr size_t kBytesPerStack = 32;
constexpr size_t kBytesPerLabel = 28;

void add_amounts(FlameTree::Amounts& sum, const FlameTree::Amounts& more) {
  sum[0] += more[0];
  sum[1] += more[1];
}

void sort_and_join(std::vector<Path>& paths) {
  std::ranges::sort(paths, {}, &Path::labels);
  std::vector<Path> joined;
  for (auto& path : paths) {
    if (!joined.empty() && joined.back().labels == path.labels) {
      add_amounts(joined.back().amounts, path.amounts);
    } else {
      joined.push_back(std::move(path));
    }
  }
  paths = std::move(joined);
}

Label label_of(const model::Frame& frame) {
  return {model::frame_label(frame), frame.file == model::kUnknownFrame ? "" : frame.file,
          frame.kernel ? FlameTree::Kind::kKernel : FlameTree::Kind::kUser};
}

/// Collects the stacks of one or two profiles.
class TreeBuilder {
 public:
  void add(const model::Profile& profile, size_t side) {
    std::vector<uint32_t> of_frame;
    of_frame.reserve(profile.frames.size());
    for (const auto& frame : profile.frames) of_frame.push_back(number(label_of(frame)));
    for (const auto& [stack, amount, offsets] : profile.rows) {
      if (amount.weight == 0) continue;
      Path& path = paths_.emplace_back();
      auto names = roots_of(profile, stack);
      path.labels.reserve(names.size() + stack.frames.size());
      for (auto& name : names) path.labels.push_back(number({std::move(name)}));
      for (auto index = stack.frames.rbegin(); index != stack.frames.rend(); ++index)
        path.labels.push_back(of_frame[*index]);
      path.amounts.at(side) = amount;
    }
  }

  /// Numbers the labels in their order, so that a frame's callees stand in the order of the
  /// alphabet.
  void finish(FlameTree& tree) && {
    std::vector<uint32_t> places(numbers_.size());
    for (const auto& [label, number] : numbers_) {
      places[number] = static_cast<uint32_t>(tree.labels.size());
      tree.labels.push_back(label);
    }
    for (auto& path : paths_) {
      for (uint32_t& label : path.labels) label = places[label];
    }
    sort_and_join(paths_);
    tree.paths = std::move(paths_);
  }

 private:
  uint32_t number(Label label) {
    return numbers_.try_emplace(std::move(label), numbers_.size()).first->second;
  }

  std::map<Label, uint32_t> numbers_;
  std::vector<Path> paths_;
};

}  // namespace

FlameTree::FlameTree(const model::Profile& profile) {
  TreeBuilder builder;
  builder.add(profile, 0);
  std::move(builder).finish(*this);
}

FlameTree::FlameTree(const model::Profile& before, const model::Profile& after, Factors scale)
    : factors(scale) {
  TreeBuilder builder;
  builder.add(before, 0);
  builder.add(after, 1);
  std::move(builder).finish(*this);
}

FlameTree::Box FlameTree::root() const {
  Box box{paths};
  for (const auto& path : paths) add_amounts(box.amounts, path.amounts);
  box.width = width_of(box.amounts);
  return box;
}

double FlameTree::width_of(const Amounts& amounts) const {
  return static_cast<double>(amounts[0].weight) * factors[0] +
         static_cast<double>(amounts[1].weight) * factors[1];
}

std::vector<FlameTree::Box> FlameTree::callees_of(const Box& box) const {
  std::vector<Box> callees;
  for (const auto& path : box.paths) {
    if (path.labels.size() == box.depth) continue;
    if (callees.empty() || callees.back().label() != path.labels[box.depth])
      callees.push_back({.paths = {&path, 0}, .depth = box.depth + 1});
    Box& callee = callees.back();
    callee.paths = {callee.paths.data(), callee.paths.size() + 1};
    add_amounts(callee.amounts, path.amounts);
  }
  double start = box.start;
  for (Box& callee : callees) {
    callee.branches = callee.paths.size() < box.paths.size();
    callee.start = start;
    callee.width = width_of(callee.amounts);
    start += callee.width;
  }
  return callees;
}

size_t FlameTree::count_frames() const {
  size_t frames = 0;
  std::span<const uint32_t> previous;
  for (const auto& path : paths) {
    frames += path.labels.end() - std::ranges::mismatch(path.labels, previous).in1;
    previous = path.labels;
  }
  return frames;
}

size_t FlameTree::shrink_to(size_t bytes) {
  std::vector<size_t> kept_length(paths.size());
  std::vector<bool> label_kept(labels.size());
  std::priority_queue<Box> waiting;
  for (const Box& box : callees_of(root())) waiting.push(box);
  size_t kept = 0;
  for (size_t used = 0; !waiting.empty() && used < bytes; ++kept) {
    const Box box = waiting.top();
    waiting.pop();
    used += kBytesPerFrame;
    if (!label_kept[box.label()]) used += kBytesPerLabel + labels[box.label()].text.size();
    label_kept[box.label()] = true;
    if (box.branches) used += kBytesPerStack;
    std::fill_n(&kept_length[box.paths.data() - paths.data()], box.paths.size(), box.depth);
    for (const Box& callee : callees_of(box)) waiting.push(callee);
  }
  if (waiting.empty()) return 0;

  const size_t lost = count_frames() - kept;
  labels.push_back({.text = "[left out]", .kind = Kind::kLeftOut});
  for (size_t i = 0; i < paths.size(); ++i) {
    if (kept_length[i] == paths[i].labels.size()) continue;
    paths[i].labels.resize(kept_length[i]);
    paths[i].labels.push_back(static_cast<uint32_t>(labels.size() - 1));
  }
  sort_and_join(paths);
  return lost;
}

}  // namespace readlat::render
