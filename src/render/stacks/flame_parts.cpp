#include "render/stacks/flame_parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <queue>

#include "base/escape.h"
#include "base/strings.h"
#include "base/units.h"

namespace readlat::render {
namespace {

using Box = FlameTree::Box;
using Kind = FlameTree::Kind;

constexpr size_t kRowHeight = 20;
/// The still picture has the widest frames that fit in these bytes, down to this share of its
/// width.
constexpr size_t kMaxPictureBytes = 300'000;
constexpr double kNarrowestInPicture = 0.001;
constexpr double kNarrowestWithName = 0.02;
/// Longer names and headings are cut.
constexpr size_t kMaxTextBytes = 2000;

/// Cuts a long text, and spells out the two characters that are valid UTF-8 but not valid XML.
std::string showable(std::string_view text) {
  size_t size = std::min(text.size(), kMaxTextBytes);
  while (size > 0 && size < text.size() && is_continuation(text[size])) --size;
  std::string shown;
  for (size_t i = 0; i < size; ++i) {
    const auto three = text.substr(i, 3);
    if (three == "\xef\xbf\xbe" || three == "\xef\xbf\xbf") {
      shown += fmt::format(R"(\xef\xbf\x{:x})", static_cast<uint8_t>(three[2]));
      i += 2;
    } else {
      shown += text[i];
    }
  }
  return size < text.size() ? shown + "..." : shown;
}

std::string inert_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : showable(text)) {
    const auto code = static_cast<uint8_t>(c);
    const bool special =
        code < ' ' || std::string_view("\"\\<>&").find(c) != std::string_view::npos;
    quoted += special ? fmt::format("\\u{:04x}", code) : std::string(1, c);
  }
  return quoted + '"';
}

/// A name has the same colour wherever it appears: warm in user code, and blue in the kernel.
std::string colour_of(const FlameTree::Label& label) {
  if (label.kind == Kind::kRoot || label.kind == Kind::kLeftOut) return "#d4d4d8";
  uint32_t hash = 0;
  for (const char c : label.text) hash = hash * 31 + static_cast<uint8_t>(c);
  const uint32_t hue = (label.kind == Kind::kKernel ? 185 : 10) + hash % 40;
  return fmt::format("hsl({},85%,{}%)", hue, 66 + hash / 40 % 12);
}

struct Look {
  std::string colour;
  std::string figures;
};

Look look_in_profile(const Flames& flames, const Box& box, const FlameTree::Label& label,
                     double share) {
  const auto& [count, weight] = box.amounts[0];
  auto amount = format_count(count, "sample");
  if (flames.figures == Flames::Figures::kCalls)
    amount = format_ns(weight) + " in " + format_count(count, "call");
  if (flames.figures == Flames::Figures::kPerCall)
    amount = format_ns(weight) + " a call" + (count > 0 ? ", " + amount : "");
  return {colour_of(label), fmt::format("{}, {:.2f}%", amount, 100 * share)};
}

/// The colours are those of script/flame_words.js.
Look look_in_comparison(const Flames& flames, const Box& box) {
  const auto& factors = flames.tree.factors;
  const double before = static_cast<double>(box.amounts[0].weight) * factors[0];
  const double after = static_cast<double>(box.amounts[1].weight) * factors[1];
  const auto figure = [&](double value) {
    if (flames.measures[0].name == "share") return format_share(value);
    const auto whole = static_cast<uint64_t>(std::min(value + 0.5, 1e19));
    return (flames.is_time && whole > 0 ? format_ns(whole) : format_count(whole)) +
           (flames.measures[0].name == "rate" ? "/s" : "");
  };
  const double strength = std::abs(after - before) / std::max(before, after);
  const auto change = before == 0  ? "new"
                      : after == 0 ? "gone"
                                   : fmt::format("{:+.0f}%", 100 * (after / before - 1));
  return {fmt::format("hsl({},{:.0f}%,{:.0f}%)", after > before ? 28 : 212,
                      95 * std::sqrt(strength), 88 - 26 * strength),
          fmt::format("before {}, after {}, {}", figure(before), figure(after), change)};
}

/// An <svg> of its own clips the name to the frame.
std::string still_frame(const Flames& flames, const Box& box, double whole, size_t y) {
  static const FlameTree::Label root{"all"};
  const auto& label = box.depth == 0 ? root : flames.tree.labels[box.label()];
  const double share = box.width / whole;
  const auto [colour, figures] = flames.measures.empty()
                                     ? look_in_profile(flames, box, label, share)
                                     : look_in_comparison(flames, box);
  const auto name = flame_text(label.text);
  return fmt::format(
      R"(<svg class="still" x="{:.4f}%" y="{}" width="{:.4f}%" height="{}"><title>{} ({})</title>)"
      R"(<rect width="100%" height="100%" fill="{}" stroke="#fff"/>{}</svg>)"
      "\n",
      100 * box.start / whole, y, 100 * share, kRowHeight, name, flame_text(figures), colour,
      share < kNarrowestWithName ? "" : R"(<text x="3" y="14">)" + name + "</text>");
}

}  // namespace

std::string flame_text(std::string_view text) {
  std::string escaped;
  for (const char c : showable(text)) {
    if (c == '<' || c == '>' || c == '&') {
      escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
    } else {
      escaped += c;
    }
  }
  return escaped;
}

std::string flame_data(const Flames& flames) {
  const size_t sides = flames.measures.empty() ? 1 : 2;
  std::map<std::string_view, size_t> file_numbers;
  std::vector<std::string> files, labels, measures;
  std::vector<std::optional<size_t>> label_numbers(flames.tree.labels.size());
  const auto number_of = [&](uint32_t index) {
    auto& number = label_numbers[index];
    if (number) return *number;
    const auto& label = flames.tree.labels[index];
    const auto [file, added] = file_numbers.try_emplace(label.file, files.size());
    if (added) files.push_back(inert_string(label.file));
    labels.push_back(fmt::format(R"([{},{},{},"{}"])", inert_string(label.text), file->second,
                                 static_cast<int>(label.kind), sides == 1 ? colour_of(label) : ""));
    return number.emplace(labels.size() - 1);
  };

  std::string stacks;
  const auto out = std::back_inserter(stacks);
  std::span<const uint32_t> previous;
  for (const auto& path : flames.tree.paths) {
    auto label = std::ranges::mismatch(path.labels, previous).in1;
    fmt::format_to(out, "{}[{}", stacks.empty() ? "" : ",", label - path.labels.begin());
    for (const auto& [count, weight] : std::span(path.amounts).first(sides))
      fmt::format_to(out, ",{},{}", count, weight);
    for (; label != path.labels.end(); ++label) fmt::format_to(out, ",{}", number_of(*label));
    stacks += ']';
    previous = path.labels;
  }
  measures.reserve(flames.measures.size());
  for (const auto& [name, words, factors] : flames.measures)
    measures.push_back(
        fmt::format(R"({{"name":"{}","factors":[{},{}]}})", name, factors[0], factors[1]));
  return fmt::format(
      R"({{"figures":{},"isTime":{},"measures":[{}],"files":[{}],"labels":[{}],"stacks":[{}]}})",
      static_cast<int>(flames.figures), flames.is_time, join(measures, ","), join(files, ","),
      join(labels, ","), stacks);
}

FlamePicture flame_picture(const Flames& flames) {
  FlamePicture picture;
  auto lines = flames.notes;
  lines.insert(lines.begin(), flames.heading);
  if (!flames.measures.empty()) {
    lines.push_back("Compared as " + flames.measures[0].words +
                    ". Orange grew, and blue shrank. A frame's width is before plus after.");
  }
  for (const auto& line : lines) {
    picture.height += kRowHeight;
    picture.markup += fmt::format("<text class=\"still\" x=\"8\" y=\"{}\">{}</text>\n",
                                  picture.height, flame_text(line));
  }
  const size_t top = picture.height += kRowHeight / 2;
  const Box root = flames.tree.root();
  std::priority_queue<Box> waiting;
  if (root.width > 0) waiting.push(root);
  while (!waiting.empty() && picture.markup.size() < kMaxPictureBytes) {
    const Box box = waiting.top();
    waiting.pop();
    const size_t y = top + box.depth * kRowHeight;
    picture.markup += still_frame(flames, box, root.width, y);
    picture.height = std::max(picture.height, y + kRowHeight);
    for (const Box& callee : flames.tree.callees_of(box)) {
      if (callee.width >= kNarrowestInPicture * root.width) waiting.push(callee);
    }
  }
  return picture;
}

}  // namespace readlat::render
