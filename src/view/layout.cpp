// The part of View that makes frames.

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "base/units.h"
#include "render/words/top.h"
#include "view/cells.h"
#include "view/table.h"
#include "view/view.h"

namespace readlat::view {
namespace {

/// In a lower window, the table gets the room of the empty lines and of the selected line's cause.
constexpr size_t kRoomyHeight = 16;
constexpr size_t kLinesOfSentence = 2;

/// The most useful first. The last two are always shown.
constexpr std::string_view kTableKeys[] = {"Enter explain", "/ filter", "< > sort", "g group",
                                           "p pause",       "s save",   "? keys",   "q quit"};

void append(Frame& frame, Frame more) {
  std::ranges::move(more, std::back_inserter(frame));
}

/// A sentence in at most `most` lines.
Frame sentence(const Paragraph& paragraph, size_t width, size_t most) {
  Frame lines = lay_out({paragraph}, width);
  if (lines.size() <= most) return lines;
  if (most > 0) {
    auto& last = lines[most - 1].text;
    last = cut(last + ' ' + std::string(trim(lines[most].text)), width);
  }
  lines.resize(most);
  return lines;
}

std::string table_keys(size_t width) {
  std::vector<std::string> keys(std::begin(kTableKeys), std::end(kTableKeys));
  while (keys.size() > 2 && join(keys, "  ").size() > width) keys.erase(keys.end() - 3);
  return join(keys, "  ");
}

}  // namespace

Line View::title(size_t width) const {
  std::string text = paused_ ? "PAUSED  readlat top: " : "readlat top: ";
  std::string clock;
  if (const auto* shown = report()) {
    const auto& info = shown->info;
    text += fmt::format("the last {:.0f} s of ", std::max(info.seconds, 1.0));
    clock = "  " + format_time_of_day(info.start_ms + static_cast<int64_t>(info.seconds * 1000));
  }
  if (text.size() + 2 * clock.size() > width) clock.clear();
  text = cut(text + printable(subject_.whom), width - clock.size());
  return {text + std::string(width - clock.size() - cells_of(text), ' ') + clock, Look::kBar};
}

Frame View::findings(Size size) const {
  const auto& ranking = listing_.ranking();
  const size_t each = size.height >= kRoomyHeight ? kLinesOfSentence : 1;
  if (ranking.findings.empty())
    return sentence({render::no_finding_words(ranking, *report())}, size.width, each);
  Frame lines;
  for (const size_t place : ranking.findings) {
    const auto text = render::top_sentence(ranking.lines[place], ranking, *report());
    append(lines, sentence({text + '.', Look::kAlert}, size.width, each));
  }
  return lines;
}

/// What is missing from the figures, and what else the user should read.
Frame View::status(size_t width) const {
  std::vector<std::string> parts;
  if (const uint64_t lost = report()->ledger.without_exits().total_lost())
    parts.push_back(format_count(lost, "call") + " not timed");
  if (!warnings_.empty()) parts.push_back(format_count(warnings_.size(), "warning"));
  const bool is_serious = !parts.empty();
  if (!notices_.empty()) parts.push_back(format_count(notices_.size(), "notice"));
  if (parts.empty()) return {};
  std::string text = join(parts, ", ") + " (press n)";
  if (!warnings_.empty()) {
    text += ": " + warnings_.front();
  } else if (!is_serious) {
    text += ": " + notices_.back();
  }
  return sentence({text, is_serious ? Look::kWarning : Look::kPlain}, width, 1);
}

Frame View::table(Size size) {
  const size_t all = listing_.lines().size();
  const size_t room = size.height - std::min<size_t>(size.height, 1);
  stride_ = std::max<size_t>(room, 1);
  const size_t selection = listing_.selection();
  table_top_ = std::clamp(table_top_, selection + 1 - std::min(selection + 1, stride_), selection);
  table_top_ = std::min(table_top_, all - std::min(all, room));
  Frame lines = table_lines(listing_, table_top_, std::min(all, room), size.width);
  if (all == 0 && !listing_.ranking().lines.empty())
    append(lines, sentence({"  No line passes the filter. Esc clears it."}, size.width, 1));
  lines.resize(size.height);
  return lines;
}

Frame View::overview(Size size) {
  if (report() == nullptr) return sentence({"Measuring..."}, size.width, 1);
  Frame lines = status(size.width);
  // This has a line of its own, so that no later notice hides it.
  if (const auto substitutes = render::substitute_words(*report()))
    append(lines,
           sentence({"Substitutes: " + substitutes->which + substitutes->reason}, size.width, 1));
  const bool is_roomy = size.height >= kRoomyHeight;
  Frame found = findings(size);
  found.resize(std::min(found.size(), size.height / 3));
  lines.insert(lines.begin(), found.begin(), found.end());
  lines.resize(std::min(lines.size() + (is_roomy ? 1 : 0), size.height / 2));

  // The table has room for only a few words of the cause.
  Frame selected;
  const auto* line = listing_.selected();
  const auto is_selected = [&](size_t place) { return &listing_.ranking().lines[place] == line; };
  if (is_roomy && line != nullptr && line->lost_ns() > 0 &&
      std::ranges::none_of(listing_.ranking().findings, is_selected)) {
    selected = sentence({"> " + render::top_sentence(*line, listing_.ranking(), *report()) + '.'},
                        size.width, kLinesOfSentence);
  }
  selected.insert(selected.begin(), (is_roomy ? kLinesOfSentence : 0) - selected.size(), {});
  append(lines, table({size.width, size.height - lines.size() - selected.size()}));
  append(lines, std::move(selected));
  return lines;
}

Page View::page() const {
  if (mode_ == Mode::kHelp) return help_page();
  if (mode_ == Mode::kNotices)
    return notices_page(report() != nullptr ? *report() : model::LatencyReport(), warnings_,
                        notices_);
  Page page;
  if (mode_ == Mode::kOutput) {
    for (auto& text : subject_.command_output()) page.push_back({std::move(text)});
    if (page.empty()) page.push_back({"The command has written nothing to the terminal."});
    return page;
  }
  if (listing_.chosen() == nullptr)
    page.push_back({"This line has left the table. These are its last figures.", Look::kWarning});
  page.insert(page.end(), line_page_.begin(), line_page_.end());
  return page;
}

Frame View::page_lines(Size size) {
  Frame lines = lay_out(page(), size.width);
  const size_t last_top = lines.size() - std::min(lines.size(), size.height);
  const bool follows_output = mode_ == Mode::kOutput && page_top_ >= last_top_;
  page_top_ = follows_output ? last_top : std::min(page_top_, last_top);
  last_top_ = last_top;
  stride_ = std::max<size_t>(size.height, 2) - 1;
  lines.erase(lines.begin(), lines.begin() + static_cast<ptrdiff_t>(page_top_));
  return lines;
}

Line View::footer(size_t width) const {
  if (mode_ == Mode::kTyping) {
    const auto typed = cut_start("Filter: " + printable(listing_.filter()) + '_', width);
    return {cut(typed + (cells_of(typed) < width / 2 ? "    Enter keeps it, Esc clears it" : ""),
                width),
            Look::kBar};
  }
  std::string place;
  if (shows_page()) {
    if (page_top_ < last_top_) place = "Down: " + format_count(last_top_ - page_top_, "more line");
  } else if (!listing_.lines().empty()) {
    place = fmt::format("{}/{}", listing_.selection() + 1, listing_.lines().size());
  }
  if (!shows_page() && !listing_.filter().empty())
    place = cut("Filter: " + printable(listing_.filter()), width / 3) + "  " + place;
  if (cells_of(place) > width * 2 / 3) place.clear();
  const size_t room = width - cells_of(place);
  const size_t room_for_keys = room - std::min<size_t>(room, place.empty() ? 0 : 1);
  const auto keys =
      cut(shows_page() ? "Esc back  ? keys  q quit" : table_keys(room_for_keys), room_for_keys);
  return {keys + std::string(room - keys.size(), ' ') + place, Look::kBar};
}

Frame View::frame(Size size) {
  if (size.width == 0 || size.height == 0) return Frame(size.height);
  Frame lines{title(size.width)};
  const size_t between = size.height - std::min<size_t>(size.height, 2);
  Frame message = message_ ? sentence(*message_, size.width, (between + 1) / 2) : Frame();
  const Size body{size.width, between - message.size()};
  append(lines, shows_page() ? page_lines(body) : overview(body));
  lines.resize(1 + body.height);
  append(lines, std::move(message));
  if (size.height > 1) lines.push_back(footer(size.width));
  return lines;
}

}  // namespace readlat::view
