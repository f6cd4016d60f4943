#include "render/html/causes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "model/explain/locks.h"
#include "model/explain/tree.h"
#include "model/latency/stacks.h"
#include "render/html/parts.h"
#include "render/profile.h"
#include "render/words/waits.h"

namespace readlat::render::html {
namespace {

using model::TimeNode;

/// A node or a lock with less of the time gets no line. The flame graph has all the nodes.
constexpr double kLeastListedShare = 0.02;

Cell mean_time_cell(const std::optional<double>& ns) {
  if (!ns) return missing_cell("?");
  return *ns == 0 ? number_cell(0, "0") : time_cell(model::whole_ns(*ns));
}

/// The rows keep the tree's order, so this table does not sort.
class TreeTable {
 public:
  TreeTable(const TimeNode& tree, const std::optional<model::HotPath>& hot)
      : tree_(tree), compared_(tree.typical_ns > 0) {
    if (hot) hot_ = hot->frames;
    add(tree, 0, true);
  }

  std::string html(const char* calls) const {
    return fmt::format(
        R"(<div class="scroll"><table class="tree"><thead><tr><th class="name">per call</th>{}{})"
        "<th>samples</th></tr></thead><tbody>{}</tbody></table></div>",
        compared_ ? "<th>typical</th>" : "",
        element("th", calls) + (compared_ ? "<th>difference</th>" : ""), rows_);
  }

  std::string caption() const {
    std::string text = "Waits are timed exactly.";
    if (tree_.samples > 0) {
      text += fmt::format(
          " The time on the CPU is divided by {}{}.", format_count(tree_.samples, "sample"),
          tree_.samples < model::kFewestSamples ? ", which are too few to trust" : "");
    }
    if (has_unknown_) {
      text += fmt::format(" A ? means that the typical calls have too few samples ({}).",
                          format_count(tree_.typical_samples));
    }
    return text;
  }

 private:
  Cell difference_cell(const TimeNode& node) const {
    if (tree_.excess_ns <= 0 || node.excess_ns <= 0) return missing_cell();
    const double share = std::min(1.0, node.excess_ns / tree_.excess_ns);
    return number_cell(share, format_share(share), share);
  }

  bool is_listed(const TimeNode& node) const {
    return node.tail_ns >= kLeastListedShare * tree_.tail_ns ||
           (compared_ && node.typical_ns >= *tree_.typical_ns / 4);
  }

  void add(const TimeNode& node, size_t depth, bool caller_is_hot) {
    const bool hot = caller_is_hot && depth < hot_.size() && hot_[depth].name == node.name;
    has_unknown_ |= !node.typical_ns;
    rows_ += fmt::format(
        R"(<tr><td class="name{}{}" style="--depth:{}">{}</td>{}{}{}{}</tr>)"
        "\n",
        node.kind == model::NodeKind::kKernel ? " kernel" : "", hot ? " hot" : "", depth,
        escape(node.name), compared_ ? mean_time_cell(node.typical_ns).markup : "",
        mean_time_cell(node.tail_ns).markup, compared_ ? difference_cell(node).markup : "",
        (node.samples > 0 ? count_cell(node.samples) : missing_cell()).markup);
    if (node.children.size() == 1 && node.children.front().name == model::kOnCpuLeaf) return;
    for (const TimeNode& child : node.children) {
      if (is_listed(child)) add(child, depth + 1, hot);
    }
  }

  const TimeNode& tree_;
  bool compared_;
  std::vector<model::Step> hot_;
  std::string rows_;
  bool has_unknown_ = false;
};

std::string holder_words(const model::LockTime& lock) {
  if (!lock.holder) return "";
  const auto words = ", held by " + task_words(lock.holder->task);
  return words + (lock.held_in.empty() ? "" : " in " + lock.held_in);
}

model::Wait stack_of_holder(const model::LockTime& lock, const model::CallSet& calls) {
  for (const auto& [wait, ns] : calls.waits) {
    if (wait.lock == lock.name && wait.holder && lock.holder &&
        wait.holder->frames == lock.holder->frames)
      return model::holder_stack(wait);
  }
  return {};
}

}  // namespace

std::string stack_details(const std::string& summary, const model::Wait& stack, bool open) {
  std::string frames;
  for (const auto& frame : model::kernel_path(stack))
    frames += "<li class=\"kernel\">" + escape(frame) + "</li>";
  for (const auto& frame : model::user_path(stack)) frames += element("li", frame);
  if (frames.empty()) return "<div class=\"wait\">" + escape(summary) + "</div>";
  return fmt::format("<details class=\"wait\"{}>{}<ol>{}</ol></details>", open ? " open" : "",
                     element("summary", summary), frames);
}

std::string tree_figures(const model::TargetExplanation& target,
                         const model::LatencyReport& report) {
  const model::Explanation& it = target.explanation;
  const auto [tree, calls] = model::shown_tree(it);
  const auto is_frame = [](const TimeNode& node) { return model::is_frame(node.kind); };
  if (std::ranges::none_of(tree.children, is_frame)) return "";
  const TreeTable table(tree, it.has_tail() ? model::hot_path(tree) : std::nullopt);
  const auto flames = flame_graph_element(model::explained_profile(report, {&target, 1}));
  return figure("Below " + target.name, table.html(calls), table.caption()) +
         figure("The same as a flame graph", flames, "");
}

std::string standouts_figure(const model::Explanation& explanation) {
  if (explanation.standouts.empty()) return "";
  Table table({"name", "value"}, {"of the tail", "of all calls"});
  for (const auto& standout : explanation.standouts) {
    const auto share_cell = [&standout](double share) {
      return number_cell(share, (standout.estimated ? "about " : "") + format_share(share), share);
    };
    table.add({text_cell(standout.name), text_cell(standout.value), share_cell(standout.tail_share),
               share_cell(standout.share)});
  }
  return figure("Values that set the tail apart", table.html(), "");
}

std::string locks_figure(const model::CallSet& calls) {
  std::string markup;
  for (const auto& lock : model::ranked_locks(calls)) {
    const double share = model::ratio(lock.ns, calls.total_ns());
    if (share < kLeastListedShare) break;
    markup += stack_details(format_share(share) + ' ' + lock.name + holder_words(lock),
                            stack_of_holder(lock, calls), markup.empty());
  }
  if (markup.empty()) return "";
  return figure("Locks", markup, "A stack is the holder's, at the moment when it let go.");
}

}  // namespace readlat::render::html
