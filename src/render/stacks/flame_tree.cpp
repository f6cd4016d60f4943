#include "render/stacks/flame_tree.h"

#include <algorithm>
#include <map>
#include <queue>
#include <set>

#include "render/stacks/paths.h"

namespace readlat::render {
namespace {

using Label = FlameTree::Label;
using Path = FlameTree::Path;

/// What the page's data takes for a frame, for the figures at the end of a stack, and for a label
/// besides its text.
constexpr size_t kBytesPerFrame = 4;
constexpr size_t kBytesPerStack = 16;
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
    callee.starts_stack = callee.paths.data() != box.paths.data();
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
    frames +=
        std::count_if(std::ranges::mismatch(path.labels, previous).in1, path.labels.end(),
                      [this](uint32_t label) { return labels[label].kind != Kind::kLeftOut; });
    previous = path.labels;
  }
  return frames;
}

void FlameTree::shrink_to(size_t bytes) {
  std::vector<size_t> kept_length(paths.size());
  std::vector<bool> label_kept(labels.size());
  std::priority_queue<Box> waiting;
  for (const Box& box : callees_of(root())) waiting.push(box);
  for (size_t used = 0; !waiting.empty() && used < bytes;) {
    const Box box = waiting.top();
    waiting.pop();
    used += kBytesPerFrame;
    if (!label_kept[box.label()]) used += kBytesPerLabel + labels[box.label()].text.size();
    label_kept[box.label()] = true;
    if (box.starts_stack) used += kBytesPerStack;
    std::fill_n(&kept_length[box.paths.data() - paths.data()], box.paths.size(), box.depth);
    for (const Box& callee : callees_of(box)) waiting.push(callee);
  }
  if (!waiting.empty()) cut_paths(kept_length);
}

void FlameTree::cut_paths(const std::vector<size_t>& lengths) {
  std::map<std::string, uint32_t> of_file;
  std::vector<uint32_t> stand_ins(labels.size());
  const auto nameless = static_cast<uint32_t>(labels.size());
  of_file[""] = nameless;
  labels.push_back({.text = "[left out]", .kind = Kind::kLeftOut});
  for (size_t i = 0; i < stand_ins.size(); ++i) {
    const std::string file = labels[i].file;
    const auto [entry, added] = of_file.try_emplace(file, labels.size());
    if (added)
      labels.push_back(
          {"[left out, in " + file.substr(file.rfind('/') + 1) + "]", file, Kind::kLeftOut});
    stand_ins[i] = entry->second;
  }
  for (size_t i = 0; i < paths.size(); ++i) {
    auto& path = paths[i].labels;
    if (lengths[i] == path.size()) continue;
    std::set<uint32_t> rest;
    for (const uint32_t label : std::span(path).subspan(lengths[i])) rest.insert(stand_ins[label]);
    if (rest.size() > 1) rest.erase(nameless);
    path.resize(lengths[i]);
    path.insert(path.end(), rest.begin(), rest.end());
  }
  sort_and_join(paths);
}

}  // namespace readlat::render
