#include "render/text/tree.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "base/units.h"
#include "render/text/table.h"

namespace readlat::render {
namespace {

using model::TimeNode;

constexpr size_t kMostBranches = 12;
/// The most columns that the figures take, and the least that a line's frames get.
constexpr size_t kFiguresWidth = 40;
constexpr size_t kNarrowestChain = 12;
/// A node with less of the tail's time is not shown. The share grows until the lines fit.
constexpr double kLeastNodeShare = 0.03;

/// A line: frames of which each has nearly all the time of the one before it.
struct Branch {
  size_t depth = 0;
  std::vector<const TimeNode*> chain;
};

void add_branches(const TimeNode& parent, size_t depth, double least_ns, std::vector<Branch>& all) {
  for (const TimeNode& child : parent.children) {
    if (child.tail_ns < least_ns) break;
    Branch branch{depth, {&child}};
    while (!branch.chain.back()->children.empty()) {
      const TimeNode& next = branch.chain.back()->children.front();
      if (next.tail_ns < least_ns || child.tail_ns - next.tail_ns >= least_ns) break;
      branch.chain.push_back(&next);
    }
    all.push_back(branch);
    add_branches(*branch.chain.back(), depth + 1, least_ns, all);
  }
}

std::vector<Branch> main_branches(const TimeNode& tree) {
  constexpr double kGrowth = 1.25;
  std::vector<Branch> branches;
  for (double share = kLeastNodeShare; branches.empty() || branches.size() > kMostBranches;) {
    branches = {{0, {&tree}}};
    add_branches(tree, 1, share * tree.tail_ns, branches);
    share *= kGrowth;
  }
  return branches;
}

/// The positions in a chain, the one that can best be spared first.
std::vector<size_t> by_importance(const std::vector<const TimeNode*>& chain,
                                  const std::string& helper) {
  const auto rank = [&](size_t i) {
    const TimeNode& node = *chain[i];
    if (!model::is_frame(node.kind)) return 5;
    if (node.name == helper) return 4;
    if (i + 1 == chain.size() || !model::is_frame(chain[i + 1]->kind)) return 3;
    if (node.name.starts_with('[')) return 0;
    return i == 0 || node.kind == model::NodeKind::kUser ? 2 : 1;
  };
  std::vector<size_t> order;
  // Of equals, those in the middle go first.
  for (size_t i = 1; i <= chain.size(); ++i) order.push_back(i % chain.size());
  std::ranges::stable_sort(order, {}, rank);
  return order;
}

/// A line that ends on the CPU bears the name and the figures of its last frame.
size_t shown_length(const std::vector<const TimeNode*>& chain) {
  return chain.size() - (chain.size() > 1 && chain.back()->name == model::kOnCpuLeaf ? 1 : 0);
}

/// "parse > ... > memcpy".
std::string chain_text(std::vector<const TimeNode*> chain, const std::string& helper,
                       size_t width) {
  chain.resize(shown_length(chain));
  std::vector<std::string> names;
  names.reserve(chain.size());
  for (const TimeNode* node : chain) names.push_back(node->name);
  const auto joined = [&names] {
    auto shown = names;
    const auto both_left_out = [](auto& a, auto& b) { return a == "..." && b == "..."; };
    shown.erase(std::unique(shown.begin(), shown.end(), both_left_out), shown.end());
    return join(shown, " > ");
  };
  const auto order = by_importance(chain, helper);
  const size_t always = model::is_frame(chain.back()->kind) ? 1 : 2;
  for (size_t i = 0; i + always < order.size() && display_width(joined()) > width; ++i)
    names[order[i]] = "...";
  return clipped(joined(), width);
}

std::string mean_text(const std::optional<double>& ns) {
  if (!ns) return "?";
  if (*ns < 1) return *ns > 0 ? "<1ns" : "0";
  return format_ns(model::whole_ns(*ns));
}

std::string difference_text(const TimeNode& node, const TimeNode& tree) {
  if (tree.typical_ns == 0 || tree.excess_ns <= 0 || node.excess_ns <= 0) return "";
  return format_share(std::min(1.0, node.excess_ns / tree.excess_ns));
}

/// What the figures rest on, if any line shown is on the CPU.
std::string samples_note(const TimeNode& tree, const std::vector<Branch>& branches, size_t width) {
  const auto any = [&branches](auto holds) {
    return std::any_of(branches.begin() + 1, branches.end(),
                       [&](const Branch& branch) { return holds(*branch.chain.back()); });
  };
  std::vector<std::string> notes;
  if (tree.samples < model::kFewestSamples && any([](auto& node) { return node.samples > 0; })) {
    notes.push_back(
        fmt::format("Too few samples ({}) to divide CPU time.", format_count(tree.samples)));
  }
  if (any([](auto& node) { return !node.typical_ns; })) {
    notes.push_back(fmt::format("?: too few samples of typical calls ({}).",
                                format_count(tree.typical_samples)));
  }
  return notes.empty() ? "" : hanging(join(notes, " "), 0, width);
}

}  // namespace

std::string tree_text(const TimeNode& tree, const std::string& calls, size_t width) {
  if (tree.tail_ns <= 0) return "";
  const auto branches = main_branches(tree);
  const auto has_frame = [](const Branch& branch) { return is_frame(branch.chain.front()->kind); };
  const auto hot = model::hot_path(tree);
  if (!hot && std::none_of(branches.begin() + 1, branches.end(), has_frame)) return "";
  const auto helper = hot && hot->only_in_tail ? hot->frames[*hot->only_in_tail].name : "";
  Table table({{"typical"}, {calls}, {"difference"}, {"samples"}, {"", kLeft}});
  for (const auto& [depth, chain] : branches) {
    const TimeNode& node = *chain[shown_length(chain) - 1];
    const size_t taken = kFiguresWidth + 2 * depth;
    const size_t room = std::max(std::min(width, kProseWidth), taken + kNarrowestChain) - taken;
    table.add({tree.typical_ns == 0 ? "" : mean_text(node.typical_ns), mean_text(node.tail_ns),
               difference_text(node, tree), node.samples > 0 ? format_count(node.samples) : "",
               std::string(2 * depth, ' ') + chain_text(chain, helper, room)});
  }
  table.drop_empty_columns();
  return "Where the time goes, per call:\n" + table.text() + samples_note(tree, branches, width);
}

}  // namespace readlat::render
