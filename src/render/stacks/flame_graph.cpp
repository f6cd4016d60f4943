#include <fmt/core.h>

#include <algorithm>
#include <queue>
#include <span>

#include "base/escape.h"
#include "base/units.h"
#include "render/profile.h"
#include "render/stacks/paths.h"

namespace readlat::render {
namespace {

constexpr int kRowHeight = 17;
constexpr int kHeaderHeight = 78;
constexpr int kFooterHeight = 26;
/// In percent of the width. Narrower frames are left out, or a long run would stall the browser.
constexpr double kNarrowestFrame = 0.005;
constexpr double kNarrowestLabel = 1.5;
/// For all the frames together. The widest are drawn first.
constexpr size_t kMaxFrameBytes = 9'000'000;
/// Longer names and headings are cut.
constexpr size_t kMaxTextBytes = 2000;

constexpr std::string_view kScript =
#include "flame_graph.js.inc"
    ;

constexpr std::string_view kStyle = R"(
.flame{background:#fff;font:12px system-ui,sans-serif;color:#222}
.flame .bar{display:flex;gap:8px;align-items:center;margin:4px 8px;white-space:nowrap}
.flame .bar b{font-size:15px}
.flame .frame{cursor:pointer}
.flame .frame rect{stroke:#fff;stroke-width:.6}
.flame .frame:hover rect{stroke:#000;stroke-width:2}
.flame .frame text{fill:#111;pointer-events:none}
.flame .narrow text{display:none}
.flame .caller{opacity:.5}
.flame .found rect{fill:#e879f9}
)";

using Kind = StackPaths::Kind;

std::string escape_xml(std::string_view text) {
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto three = text.substr(i, 3);
    if (three == "\xef\xbf\xbe" || three == "\xef\xbf\xbf") {  // Valid UTF-8, but not in XML.
      escaped += fmt::format(R"(\xef\xbf\x{:x})", static_cast<uint8_t>(three[2]));
      i += 2;
    } else if (text[i] == '<' || text[i] == '>' || text[i] == '&') {
      escaped += text[i] == '<' ? "&lt;" : text[i] == '>' ? "&gt;" : "&amp;";
    } else {
      escaped += text[i];
    }
  }
  return escaped;
}

std::string as_xml(std::string_view text) {
  if (text.size() <= kMaxTextBytes) return escape_xml(text);
  size_t size = kMaxTextBytes;
  while (size > 0 && is_continuation(text[size])) --size;
  return escape_xml(text.substr(0, size)) + "...";
}

/// A name has the same colour wherever it appears: warm in user code, and blue in the kernel.
std::string colour(const std::string& name, Kind kind) {
  if (kind == Kind::kRoot) return "#d4d4d8";
  uint32_t hash = 0;
  for (const char c : name) hash = hash * 31 + static_cast<uint8_t>(c);
  const uint32_t hue = (kind == Kind::kKernel ? 185 : 10) + hash % 40;
  return fmt::format("hsl({},85%,{}%)", hue, 64 + hash / 40 % 12);
}

class FlameGraph {
 public:
  explicit FlameGraph(const model::Profile& profile)
      : profile_(profile), stacks_(profile), whole_(model::total_of(profile)) {}

  std::string element() const {
    const auto boxes = lay_out();
    const auto omitted = omissions(boxes);
    int rows = 0;
    for (const auto& box : boxes) rows = std::max(rows, box.depth + 1);
    const int floor = kHeaderHeight + rows * kRowHeight;
    std::string svg = fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" class="flame" width="100%" height="{}">
<style>{}</style>
<foreignObject width="100%" height="{}"><div xmlns="http://www.w3.org/1999/xhtml">
<div class="bar"><b>{}</b></div><div class="bar">{}</div>
<div class="bar"><input type="search" placeholder="Search" aria-label="Search"/>
<button disabled="">Reset zoom</button><output></output></div></div></foreignObject>
)",
        floor + kFooterHeight + (omitted.empty() ? 0 : kRowHeight), kStyle, kHeaderHeight,
        as_xml(profile_heading(profile_)), as_xml(profile_ledger(profile_)));
    for (const auto& box : boxes) svg += draw(box, floor - (box.depth + 1) * kRowHeight);
    if (!omitted.empty()) {
      svg += fmt::format("<text x=\"8\" y=\"{}\">{}</text>\n", floor + 2 * kRowHeight, omitted);
    }
    return svg + fmt::format(R"(<text class="details" x="8" y="{}">{}</text>
<script><![CDATA[
{}]]></script>
</svg>
)",
                             floor + kRowHeight,
                             boxes.empty() ? "No samples." : "Click a frame to zoom in on it.",
                             kScript);
  }

 private:
  struct Box {
    /// Those that lead through it.
    std::span<const StackPaths::Path> paths;
    model::Amount amount;
    uint64_t start = 0;
    /// The root has 0, and no label.
    int depth = 0;

    /// Of equal ones, callers are drawn before callees.
    bool operator<(const Box& other) const {
      return std::tuple(amount.weight, other.depth, other.start) <
             std::tuple(other.amount.weight, depth, start);
    }
  };

  double percent(uint64_t weight) const {
    return 100 * static_cast<double>(weight) / static_cast<double>(whole_.weight);
  }

  static std::vector<Box> callees_of(const Box& box) {
    std::vector<Box> callees;
    const auto depth = static_cast<size_t>(box.depth);
    uint64_t start = box.start;
    for (const auto& path : box.paths) {
      if (path.labels.size() == depth) continue;
      if (callees.empty() || callees.back().paths.front().labels[depth] != path.labels[depth]) {
        callees.push_back({{&path, 0}, {}, start, box.depth + 1});
      }
      callees.back().paths = {callees.back().paths.data(), callees.back().paths.size() + 1};
      callees.back().amount += path.amount;
      start += path.amount.weight;
    }
    return callees;
  }

  /// Each before its callees, and from left to right, as the script expects.
  std::vector<Box> lay_out() const {
    constexpr int kLongestY = 9'999'999;
    std::vector<Box> boxes;
    std::priority_queue<Box> waiting;
    if (whole_.weight != 0) waiting.push({stacks_.paths, whole_});
    for (size_t bytes = 0; !waiting.empty();) {
      bytes += draw(waiting.top(), kLongestY).size();
      if (bytes > kMaxFrameBytes) break;
      boxes.push_back(waiting.top());
      waiting.pop();
      for (const auto& callee : callees_of(boxes.back())) {
        if (percent(callee.amount.weight) >= kNarrowestFrame) waiting.push(callee);
      }
    }
    std::ranges::sort(boxes, {}, [](const Box& box) { return std::pair(box.start, box.depth); });
    return boxes;
  }

  /// A sentence on the frames that are not among `boxes`; empty if there are none.
  std::string omissions(const std::vector<Box>& boxes) const {
    if (boxes.empty()) return {};
    size_t all = 1;
    std::span<const uint32_t> previous;
    for (const auto& path : stacks_.paths) {
      all += path.labels.end() - std::ranges::mismatch(path.labels, previous).in1;
      previous = path.labels;
    }
    if (all == boxes.size()) return {};
    const uint64_t narrowest = std::ranges::min(boxes, std::less<>()).amount.weight;
    return fmt::format(
        "Left out: {} of {}, none wider than {:.2g}%. Their samples count in their callers. "
        "--format folded has them all.",
        format_count(all - boxes.size()), format_count(all, "frame"), percent(narrowest));
  }

  std::string amount_text(const model::Amount& amount) const {
    if (!profile_.ledger_of_calls) return format_count(amount.count, "sample");
    if (!profile_.explained_calls)
      return format_ns(amount.weight) + " in " + format_count(amount.count, "call");
    return format_ns(amount.weight) + " a call" +
           (amount.count > 0 ? ", " + format_count(amount.count, "sample") : "");
  }

  /// An <svg> of its own clips the label to the frame, at any zoom.
  std::string draw(const Box& box, int y) const {
    static const StackPaths::Label root{"all", Kind::kRoot};
    const auto& [text, kind] =
        box.depth == 0 ? root : stacks_.labels[box.paths.front().labels[box.depth - 1]];
    const auto& amount = box.amount;
    const double width = percent(amount.weight);
    const auto name = as_xml(text);
    return fmt::format(
        R"(<svg class="frame{}" x="{:.4f}%" y="{}" width="{:.4f}%" height="{}" data-span="{} {} {}">)"
        R"(<title>{} ({}, {:.2f}%)</title><rect width="100%" height="100%" fill="{}"/>)"
        R"(<text x="3" y="12">{}</text></svg>)"
        "\n",
        width < kNarrowestLabel ? " narrow" : "", percent(box.start), y, width, kRowHeight,
        box.start, box.start + amount.weight, box.depth, name, amount_text(amount), width,
        colour(text, kind), name);
  }

  const model::Profile& profile_;
  StackPaths stacks_;
  model::Amount whole_;
};

}  // namespace

std::string flame_graph_element(const model::Profile& profile) {
  return FlameGraph(profile).element();
}

std::string flame_graph_file(const model::Profile& profile) {
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + flame_graph_element(profile);
}

}  // namespace readlat::render
