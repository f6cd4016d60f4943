#include "model/explain/tree.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/strings.h"
#include "model/explain/frame_names.h"

namespace readlat::model {
namespace {

/// The typical calls are hardly ever in a frame that has at most this share of their time.
constexpr double kHardlyEverShare = 0.05;
/// The C library's functions that take time on the CPU, and whose names do not give them away.
constexpr std::string_view kLibcLeaves =
    "clock_gettime gettimeofday time malloc calloc realloc free cfree memcpy memmove memset memcmp "
    "strlen strcmp qsort qsort_r";

uint64_t samples_in(const std::vector<TimePath>& paths) {
  uint64_t samples = 0;
  for (const auto& path : paths) samples += path.samples;
  return samples;
}

TimeNode* child_for(TimeNode& parent, const Step& step) {
  const auto found = std::ranges::find_if(parent.children, [&step](const TimeNode& child) {
    return child.kind == step.kind && child.name == step.name;
  });
  return found == parent.children.end() ? nullptr : &*found;
}

/// Calls `visit` for the root and for each node on the way down, and makes those that are missing.
template <class Visit>
void walk_down(TimeNode& root, std::span<const Step> steps, Visit visit) {
  TimeNode* node = &root;
  visit(*node);
  for (const Step& step : steps) {
    TimeNode* child = child_for(*node, step);
    node = child != nullptr ? child : &node->children.emplace_back(TimeNode{step.name, step.kind});
    visit(*node);
  }
}

/// Counts the samples of a path in those of its nodes that the tree has.
void count_typical_samples(TimeNode& root, const TimePath& path) {
  TimeNode* node = &root;
  for (size_t depth = 0; node != nullptr; ++depth) {
    node->typical_samples += path.samples;
    node = depth < path.steps.size() ? child_for(*node, path.steps[depth]) : nullptr;
  }
}

bool is_on_cpu(const TimePath& path) {
  return path.steps.back().kind == NodeKind::kOnCpu;
}

void sort_children(TimeNode& node) {
  std::ranges::stable_sort(node.children, std::greater(), [](const TimeNode& child) {
    return std::pair(child.tail_ns, child.typical_ns);
  });
  for (TimeNode& child : node.children) sort_children(child);
}

bool is_hardly_typical(const TimeNode& node, const TimeNode& root) {
  return node.typical_ns && *node.typical_ns <= kHardlyEverShare * root.typical_ns.value_or(0);
}

/// The position of the deepest function below the target that is not a library's wrapper.
std::optional<size_t> deepest_of_program(const std::vector<Step>& frames) {
  for (size_t i = frames.size() - 1; i > 0; --i) {
    if (frames[i].kind != NodeKind::kUser || !frames[i].is_named()) continue;
    const std::string& name = frames[i].name;
    if (!is_one_of(name, kLibcLeaves) && !program_function({&name, 1}).empty()) return i;
  }
  return std::nullopt;
}

std::optional<HotPath> heaviest_path(const TimeNode& tree, double TimeNode::* excess) {
  if (tree.*excess <= 0 || tree.excess_ns <= 0) return std::nullopt;
  std::vector<const TimeNode*> nodes{&tree};
  while (!nodes.back()->children.empty()) {
    const TimeNode& child = *std::ranges::max_element(nodes.back()->children, {}, excess);
    if (child.*excess <= tree.*excess / 2) break;
    nodes.push_back(&child);
  }
  const bool is_own_time = nodes.size() == 2 && nodes.back()->name == kOnCpuLeaf;
  const auto has_name = [](const TimeNode* node) { return !node->name.starts_with('['); };
  // A frame without a name is better than none.
  const bool any_named = std::any_of(nodes.begin() + 1, nodes.end(), has_name);
  const TimeNode* last = nodes.back();
  while (!is_frame(nodes.back()->kind) || (any_named && !has_name(nodes.back()))) nodes.pop_back();
  if (!is_own_time) last = nodes.back();
  if (last == &tree) return std::nullopt;

  HotPath path{.share = std::clamp(last->excess_ns / tree.excess_ns, 0.0, 1.0),
               .samples = last->samples,
               .sampled = last->cpu_excess_ns > last->*excess / 2};
  for (const TimeNode* node : nodes) {
    if (!path.only_in_tail && node != &tree && has_name(node) && is_hardly_typical(*node, tree))
      path.only_in_tail = path.frames.size();
    path.frames.push_back({node->name, node->kind});
  }
  if (!path.only_in_tail && !last->typical_ns) path.only_in_tail = deepest_of_program(path.frames);
  return path;
}

}  // namespace

uint64_t whole_ns(double ns) {
  return static_cast<uint64_t>(std::clamp(std::round(ns), 0.0, 0x1p63));
}

TimeNode time_tree(const CallSet& calls, const CallSet& base, const Target& target) {
  const TimePaths paths = time_paths(calls, base, target);
  const double tail_cpu_ns = ratio(time_in(calls.ns, Cause::kOnCpu), calls.count);
  const double typical_cpu_ns = ratio(time_in(base.ns, Cause::kOnCpu), base.count);
  const bool tail_is_sampled = samples_in(paths.tail) > 0;
  const bool typical_divides =
      typical_cpu_ns == 0 || (tail_is_sampled && samples_in(paths.typical) >= kFewestSamples);
  const bool typical_is_unknown = tail_is_sampled && !typical_divides;

  TimeNode root{.name = target.substitute_for.value_or(target.name)};
  for (const TimePath& path : paths.tail) {
    const double ns = path.ns / static_cast<double>(std::max<uint64_t>(calls.count, 1));
    const bool unknown = typical_is_unknown && is_on_cpu(path);
    const double excess = unknown ? ns * (1 - typical_cpu_ns / tail_cpu_ns) : ns;
    walk_down(root, path.steps, [&](TimeNode& node) {
      node.tail_ns += ns;
      node.excess_ns += excess;
      if (is_on_cpu(path)) node.cpu_excess_ns += excess;
      node.samples += path.samples;
      if (unknown && &node != &root) node.typical_ns.reset();
    });
  }
  const std::vector<Step> undivided{
      {tail_is_sampled ? "[on the CPU, too few samples]" : kNotSampledLeaf, NodeKind::kOnCpu}};
  for (const TimePath& path : paths.typical) {
    const double ns = path.ns / static_cast<double>(std::max<uint64_t>(base.count, 1));
    const double excess = typical_is_unknown && is_on_cpu(path) ? 0 : -ns;
    const auto& steps = typical_divides || !is_on_cpu(path) ? path.steps : undivided;
    walk_down(root, steps, [&](TimeNode& node) {
      if (node.typical_ns) *node.typical_ns += ns;
      node.excess_ns += excess;
      if (is_on_cpu(path)) node.cpu_excess_ns += excess;
    });
    count_typical_samples(root, path);
  }
  sort_children(root);
  return root;
}

std::optional<HotPath> hot_path(const TimeNode& tree) {
  auto path = heaviest_path(tree, &TimeNode::excess_ns);
  if (path && path->is_nameless()) path.reset();
  return path;
}

std::optional<HotPath> hot_cpu_path(const TimeNode& tree) {
  return heaviest_path(tree, &TimeNode::cpu_excess_ns);
}

}  // namespace readlat::model
