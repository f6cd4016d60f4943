#include "render/text/call_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "base/units.h"
#include "render/words/labels.h"
#include "render/words/waits.h"

namespace readlat::render {
namespace {

constexpr size_t kOverflowIndent = 4;

template <class Number>
std::optional<std::string> number_text(const std::optional<Number>& value) {
  return value ? std::optional(std::to_string(*value)) : std::nullopt;
}

/// The call is one wait as a whole, as those of --runq are.
bool is_only_wait(const model::Call& call) {
  return call.wait && !call.split;
}

}  // namespace

std::string process_name(const model::Call& call) {
  if (!call.pid) return call.comm;
  const bool in_first_thread = !call.tid || call.tid == call.pid;
  return fmt::format("{}[{}{}]", call.comm, *call.pid,
                     in_first_thread ? "" : fmt::format("/{}", *call.tid));
}

std::string short_name(const model::Target& target) {
  const std::string& name = target.name;
  return name.substr(name.rfind('/', name.find(':')) + 1);
}

std::vector<CallLines::Cell> CallLines::cells_of(const model::Call& call) const {
  const auto time =
      fmt::format("{}.{:06}", format_time_of_day(call.start_us / 1000), call.start_us % 1'000'000);
  std::vector<Cell> cells{{{"time", kLeft}, 15, 0, time},
                          {{"process", kLeft}, 31, 16, process_name(call)},
                          {{"call", kLeft}, 10, 0, short_name(call.target)},
                          {{"latency"}, 7, 0, format_ns(call.latency_ns)},
                          {{"offset"}, 11, 9, number_text(call.offset)},
                          {{"size"}, 8, 6, number_text(call.size)},
                          {{"result"}, 8, 0, call.error ? call.error : number_text(call.result)}};
  for (const auto& event : more_.events) {
    const auto count = model::count_of(call.events, event);
    cells.push_back({{event}, 13, 0, count ? std::optional(format_count(*count)) : std::nullopt});
  }
  for (const auto& name : more_.values) {
    auto text = value_text(call, name);
    if (text && name == "stack") text = short_stack(*text);
    cells.push_back({{name, kLeft}, 16, 0, text});
  }
  cells.push_back({{"file", kLeft}, 0, 0, call.file ? call.file : call.filetype});
  if (has_waits_) {
    cells.push_back({.column = {"wait", kLeft}, .is_phrase = true});
    if (is_only_wait(call)) cells.back().text = wait_phrase(*call.wait);
  }
  return cells;
}

void CallLines::add(const model::Call& call) {
  more_.add(call);
  has_waits_ |= layout_.streams && is_only_wait(call);
  for (const auto& cell : cells_of(call)) {
    if (!cell.text) continue;
    size_t& widest = widest_[cell.column.title];
    widest = std::max(widest, display_width(*cell.text));
  }
}

size_t CallLines::width_of(const Cell& cell) const {
  const size_t title = display_width(cell.column.title);
  if (layout_.streams && layout_.width == kAnyWidth) return std::max(title, cell.fixed_width);
  const auto widest = widest_.find(cell.column.title);
  return std::max({title, layout_.streams ? cell.least_width : 0,
                   widest == widest_.end() ? 0 : widest->second});
}

std::string CallLines::line_of(const model::Call& call, bool titles) const {
  auto cells = cells_of(call);
  if (layout_.drops_empty)
    std::erase_if(cells, [this](const Cell& cell) { return !widest_.contains(cell.column.title); });
  std::string line;
  std::vector<std::string> overflow;
  bool has_room = true;
  for (const auto& cell : cells) {
    const auto& [title, align] = cell.column;
    const auto text = titles ? title : cell.text.value_or("-");
    const size_t own = display_width(text);
    // The last column is not padded, so each call's own text decides whether that fits.
    const bool is_ragged = &cell == &cells.back() && align == kLeft;
    const size_t width = is_ragged ? std::max(own, display_width(title)) : width_of(cell);
    const std::string gap(line.empty() ? 0 : Table::kGap, ' ');
    has_room = has_room && display_width(line) + gap.size() + width <= layout_.width;
    const std::string padding(is_ragged ? 0 : width - std::min(width, own), ' ');
    if (has_room) line += gap + (align == kLeft ? text + padding : padding + text);
    if (!has_room && !titles && cell.text)
      overflow.push_back(cell.is_phrase ? text : fmt::format("{}: {}", title, text));
  }
  if (!has_room) line.erase(line.find_last_not_of(' ') + 1);
  return line + '\n' +
         (overflow.empty() ? "" : wrapped(join(overflow, "  "), kOverflowIndent, layout_.width));
}

std::string CallLines::header() const {
  return line_of({}, true);
}

std::string CallLines::line(const model::Call& call) const {
  return line_of(call, false);
}

std::string SlowCallLog::lines(const model::Call& call, size_t width, bool first) {
  if (std::exchange(width_, width) != width || !lines_) {
    lines_.emplace(
        CallLines::Layout{.width = width, .drops_empty = width != kAnyWidth, .streams = true});
  }
  lines_->add(call);
  const auto last_header = std::exchange(header_, lines_->header());
  return (first || header_ != last_header ? header_ : "") + lines_->line(call);
}

}  // namespace readlat::render
