// The tree of --explain, as lines that fold. It needs no script.
#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "model/latency/stacks.h"
#include "render/html/causes.h"
#include "render/html/parts.h"
#include "render/profile.h"

namespace readlat::render::html {
namespace {

using model::TimeNode;

/// Nodes with less of either set's time are summed in one line. The flame graph has them all.
constexpr double kLeastListedNode = 0.002;
/// A node with less of the tail's time starts folded, unless it is on the hot path.
constexpr double kLeastUnfoldedNode = 0.1;

std::string mean_time_text(const std::optional<double>& ns) {
  if (!ns) return "?";
  if (*ns < 1) return *ns > 0 ? "<1ns" : "0";
  return format_ns(model::whole_ns(*ns));
}

bool ends_on_cpu(const TimeNode& node) {
  return node.children.size() == 1 && node.children.front().name == model::kOnCpuLeaf;
}

class FoldingTree {
 public:
  FoldingTree(const TimeNode& tree, const std::optional<model::HotPath>& hot)
      : tree_(tree), compared_(tree.typical_ns > 0) {
    if (hot) hot_ = hot->frames;
    add(tree, {.hot = true});
  }

  std::string html(const char* calls) const {
    return fmt::format(
        R"(<div class="tree"><div class="tree-line tree-head"><span class="tree-name">per call</span>)"
        "{}</div>\n{}</div>",
        columns("typical", calls, element("span", "difference"), "samples"), lines_);
  }

  std::string caption() const {
    std::string text = "Waits are timed exactly.";
    if (tree_.samples > 0) {
      text += fmt::format(" The time on the CPU is divided by {}{}.",
                          format_count(tree_.samples, "sample"),
                          tree_.samples < model::kFewestSamples ? ", too few to trust" : "");
    }
    if (has_unknown_) {
      text += fmt::format(" A ? means that the typical calls have too few samples ({}).",
                          format_count(tree_.typical_samples));
    }
    if (!hot_.empty()) text += " The bold frames hold most of the difference.";
    return text;
  }

 private:
  struct Place {
    /// In frames, and in lines. A line has all the frames that have only one callee.
    size_t depth = 0;
    size_t indent = 0;
    /// All of its callers are on the hot path.
    bool hot = false;
  };

  std::string columns(std::string_view typical, std::string_view tail,
                      const std::string& difference_markup, std::string_view samples) const {
    return "<span class=\"tree-figures\">" + (compared_ ? element("span", typical) : "") +
           element("span", tail) + (compared_ ? difference_markup : "") + element("span", samples) +
           "</span>";
  }

  std::string line(const char* tag, const std::string& name_markup, const TimeNode& node,
                   size_t indent) {
    has_unknown_ |= !node.typical_ns;
    const double share =
        tree_.excess_ns > 0 ? std::clamp(node.excess_ns / tree_.excess_ns, 0.0, 1.0) : 0;
    const auto difference = fmt::format(R"(<span class="share" style="--share:{:.3f}">{}</span>)",
                                        share, share > 0 ? escape(format_share(share)) : "–");
    return fmt::format(
        R"(<{0} class="tree-line" style="--depth:{1}"><span class="tree-name">{2}</span>{3}</{0}>)"
        "\n",
        tag, indent, name_markup,
        columns(mean_time_text(node.typical_ns), mean_time_text(node.tail_ns), difference,
                node.samples > 0 ? format_count(node.samples) : "–"));
  }

  bool is_listed(const TimeNode& node) const {
    return node.tail_ns >= kLeastListedNode * tree_.tail_ns ||
           (compared_ && node.typical_ns >= kLeastListedNode * tree_.typical_ns.value_or(0));
  }

  void add(const TimeNode& first, Place place) {
    std::string names;
    const TimeNode* node = &first;
    for (;; node = &node->children.front(), ++place.depth) {
      place.hot = place.hot && place.depth < hot_.size() && hot_[place.depth].name == node->name;
      names += fmt::format(R"({}<{tag}{}>{}</{tag}>)", node == &first ? "" : " &gt; ",
                           node->kind == model::NodeKind::kKernel ? " class=\"kernel\"" : "",
                           escape(node->name), fmt::arg("tag", place.hot ? "b" : "span"));
      if (node->children.size() != 1 || ends_on_cpu(*node)) break;
    }
    if (node->children.size() < 2) {
      lines_ += line("div", names, first, place.indent);
      return;
    }
    const bool open = place.hot || first.tail_ns >= kLeastUnfoldedNode * tree_.tail_ns;
    lines_ += (open ? "<details open>" : "<details>") + line("summary", names, first, place.indent);
    add_callees(*node, {place.depth + 1, place.indent + 1, place.hot});
    lines_ += "</details>";
  }

  void add_callees(const TimeNode& node, const Place& place) {
    const auto unlisted = static_cast<size_t>(
        std::ranges::count_if(node.children, [this](auto& child) { return !is_listed(child); }));
    TimeNode rest;
    for (const TimeNode& child : node.children) {
      if (unlisted == 1 || is_listed(child)) {
        add(child, place);
        continue;
      }
      rest.tail_ns += child.tail_ns;
      rest.excess_ns += child.excess_ns;
      rest.samples += child.samples;
      rest.typical_ns = rest.typical_ns && child.typical_ns
                            ? std::optional(*rest.typical_ns + *child.typical_ns)
                            : std::nullopt;
    }
    if (unlisted > 1)
      lines_ += line("div", element("i", format_count(unlisted) + " smaller"), rest, place.indent);
  }

  const TimeNode& tree_;
  bool compared_;
  std::vector<model::Step> hot_;
  std::string lines_;
  bool has_unknown_ = false;
};

}  // namespace

std::string tree_figures(const model::TargetExplanation& target,
                         const model::LatencyReport& report) {
  const model::Explanation& it = target.explanation;
  const auto [tree, calls] = model::shown_tree(it);
  const auto hot = it.has_tail() ? model::hot_path(tree) : std::nullopt;
  const auto is_frame = [](const TimeNode& node) { return model::is_frame(node.kind); };
  if (!hot && std::ranges::none_of(tree.children, is_frame)) return "";
  const FoldingTree lines(tree, hot);
  return figure("Below " + target.name, lines.html(calls), lines.caption()) +
         figure("The same as a flame graph",
                flame_graph_element(model::explained_profile(report, {&target, 1})), "");
}

}  // namespace readlat::render::html
