#include "render/text/row_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "base/units.h"
#include "render/text/sparkline.h"
#include "render/text/table.h"
#include "render/text/titles.h"
#include "render/words/labels.h"

namespace readlat::render {
namespace {

/// Off a terminal, names that are wider than this come after the figures.
constexpr size_t kWidestName = 32;
/// On a terminal, names are cut to the first of these widths before any figure is dropped, and
/// never to less than the second, which any thread's name fits.
constexpr size_t kRoomyName = 24;
constexpr size_t kShortestName = 15;
constexpr size_t kWidestSparkline = 36;

struct TextColumn {
  Table::Column head;
  std::vector<std::string> cells;
  /// Whether any row has a value.
  bool filled = false;
  std::string meaning;

  size_t width() const {
    size_t widest = display_width(head.title);
    for (const auto& cell : cells) widest = std::max(widest, display_width(cell));
    return widest;
  }

  /// The same if its cells are cut to `limit`.
  size_t width(size_t limit) const {
    return std::max(display_width(head.title), std::min(width(), limit));
  }
};

using TextColumns = std::vector<TextColumn>;

TextColumns name_columns(const ShownRows& shown) {
  const size_t first_key = shown.with_target ? 1 : 0;
  TextColumns columns(first_key, {.head = {"target", kLeft}, .filled = true});
  for (const auto& key : shown.report.by) columns.push_back({.head = {key, kLeft}});
  for (const RowEntry* row : shown.rows) {
    const auto& id = row->first;
    auto names = shown.names(id);
    for (size_t i = 0; i < columns.size(); ++i) columns[i].cells.push_back(std::move(names[i]));
    for (size_t key = 0; key < shown.report.by.size(); ++key)
      columns[first_key + key].filled |= id.has_given_up(key) || model::key_text(id.key[key]);
  }
  return columns;
}

TextColumns figure_columns(const ShownRows& shown) {
  TextColumns columns;
  for (const auto& column : row_columns(shown.rows, shown.report, shown.explained)) {
    auto& text = columns.emplace_back(TextColumn{.head = {column.id}, .meaning = column.meaning});
    for (const RowEntry* row : shown.rows) {
      const auto figure = column.figure(row->second);
      text.cells.push_back(figure ? figure->text : "-");
      text.filled |= figure.has_value();
    }
  }
  return columns;
}

Table table_of(TextColumns columns, const TextColumns& figures) {
  columns.insert(columns.end(), figures.begin(), figures.end());
  std::vector<Table::Column> heads(columns.size());
  std::ranges::transform(columns, heads.begin(), &TextColumn::head);
  Table table(heads);
  for (size_t row = 0; row < columns.front().cells.size(); ++row) {
    std::vector<std::string> cells;
    for (auto& column : columns) cells.push_back(std::move(column.cells[row]));
    table.add(std::move(cells));
  }
  return table;
}

std::string hidden_line(const ShownRows& shown) {
  if (shown.hidden == 0) return "";
  return fmt::format("... and {} (see --top)\n", format_count(shown.hidden, "more row"));
}

/// The width of columns, each with the gap after it.
size_t width_with_gaps(const TextColumns& columns, size_t limit = kAnyWidth) {
  size_t width = 0;
  for (const auto& column : columns) width += column.width(limit) + Table::kGap;
  return width;
}

/// Fits the table to a terminal's width, by giving up what can best be spared.
class FittedTable {
 public:
  explicit FittedTable(const ShownRows& shown)
      : shown_(shown),
        room_(shown.style.width()),
        names_(name_columns(shown)),
        figures_(figure_columns(shown)) {
    const bool one_row = shown.rows.size() + shown.hidden == 1;
    const auto says_nothing = [one_row](const TextColumn& column) {
      return !column.filled || (one_row && column.head.title == kTailColumn);
    };
    std::erase_if(names_, says_nothing);
    std::erase_if(figures_, says_nothing);
    if (!fits(kRoomyName)) set_events_apart();
    for (const char* id : {"bytes", kTailColumn, "max", "speed", "self"})
      drop_unless_fits(id, kRoomyName);
    drop_unless_fits("p50", kShortestName);
    const bool with_sparklines = fits(kShortestName);
    if (!with_sparklines) {
      left_out_.emplace_back("the histograms");
      sparkline_room_ = 0;
      room_ += Table::kGap;
    }
    clip_names();
    if (with_sparklines) add_sparklines();
  }

  std::string text() const {
    std::string text = table_of(names_, figures_).text() + hidden_line(shown_);
    for (const auto& column : figures_) {
      if (!column.meaning.empty())
        text += fitted_line(column.head.title + ": " + column.meaning, shown_.style);
    }
    if (!left_out_.empty()) {
      text += fitted_line("No room for " + join_words(left_out_) + "; pipe to cat for all.",
                          shown_.style);
    }
    return text + event_tables();
  }

 private:
  bool fits(size_t name_width) const {
    return width_with_gaps(names_, name_width) + width_with_gaps(figures_) + sparkline_room_ <=
           room_;
  }

  /// The user has asked for these by name, so they get a table of their own and are never dropped.
  void set_events_apart() {
    const auto first = std::ranges::find_if(
        figures_, [](const TextColumn& column) { return is_event_column(column.head.title); });
    events_.assign(first, figures_.end());
    figures_.erase(first, figures_.end());
  }

  void drop_unless_fits(const std::string& id, size_t name_width) {
    const auto has_id = [&id](const TextColumn& column) { return column.head.title == id; };
    if (!fits(name_width) && std::erase_if(figures_, has_id) > 0) left_out_.push_back(id);
  }

  void clip_names() {
    size_t limit = kShortestName;
    for (size_t step = room_; step > 0; step /= 2) {
      while (limit + step <= room_ && fits(limit + step)) limit += step;
    }
    if (width_with_gaps(names_, limit) == width_with_gaps(names_)) return;
    left_out_.emplace_back("long names");
    for (auto& column : names_) {
      const size_t width = column.width(limit);
      for (auto& cell : column.cells) cell = clipped(cell, width);
    }
  }

  void add_sparklines() {
    model::Histogram all;
    for (const RowEntry* row : shown_.rows) all.merge(row->second.latency);
    const size_t room = room_ - width_with_gaps(names_) - width_with_gaps(figures_);
    const Sparklines lines(all, std::min(room, kWidestSparkline),
                           shown_.style.terminal->has_blocks);
    auto& column = figures_.emplace_back(TextColumn{.head = {lines.axis(), kLeft}});
    for (const RowEntry* row : shown_.rows) column.cells.push_back(lines.line(row->second.latency));
  }

  std::string event_tables() const {
    std::string text;
    for (auto next = events_.begin(); next != events_.end();) {
      TextColumns part{*next++};
      while (next != events_.end() &&
             width_with_gaps(names_) + width_with_gaps(part) + next->width() <=
                 shown_.style.width())
        part.push_back(*next++);
      text += '\n' + table_of(names_, part).text();
    }
    return text;
  }

  const ShownRows& shown_;
  size_t room_;
  size_t sparkline_room_ = Sparklines::kMinWidth;
  TextColumns names_;
  TextColumns figures_;
  TextColumns events_;
  std::vector<std::string> left_out_;
};

}  // namespace

std::vector<std::string> ShownRows::names(const model::RowId& id) const {
  auto cells = with_short_stacks(key_words(id, report.by), report.by);
  if (with_target) cells.insert(cells.begin(), target_cell(id.target, report, style));
  return cells;
}

ShownRows shown_rows(const model::LatencyReport& report, const model::TargetExplanations& explained,
                     const Style& style) {
  ShownRows shown{report, explained, style, rows_with_calls(report)};
  shown.with_target =
      shares_title(report) || std::ranges::any_of(shown.rows, [&](const RowEntry* row) {
        return row->first.target != report.targets.front();
      });
  shown.hidden = shown.rows.size() - std::min(shown.rows.size(), style.top);
  shown.rows.resize(shown.rows.size() - shown.hidden);
  return shown;
}

std::string row_table(const ShownRows& shown) {
  if (shown.style.terminal) return FittedTable(shown).text();
  auto table = table_of(name_columns(shown), figure_columns(shown));
  table.move_wide_columns_last(kWidestName);
  return table.text() + hidden_line(shown);
}

}  // namespace readlat::render
