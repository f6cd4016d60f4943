#include "view/table.h"

#include <algorithm>
#include <span>

#include "render/text/sparkline.h"
#include "render/words/blame.h"
#include "render/words/top.h"
#include "view/cells.h"

namespace readlat::view {
namespace {

using Shown = std::span<const model::TopLine* const>;

/// The marks of the selected line and of stuck calls.
constexpr size_t kMarksWidth = 2;
/// Most figures fit in this, so the columns seldom move.
constexpr size_t kFigureWidth = 5;
/// Names are cut to the first of these for a brief cause, to the second for its culprit, and to the
/// third once figures have been left out.
constexpr size_t kShortName = 15;
constexpr size_t kShorterName = 10;
constexpr size_t kShortestName = 4;
/// The room that the cause gets before any figure does, before p50 does, and before the histograms.
constexpr size_t kLeastCause = 14;
constexpr size_t kCauseWithCulprit = 24;
constexpr size_t kWholeCause = 40;
/// What stays of a cause before its culprit: "file...".
constexpr size_t kStartOfCause = 7;
constexpr size_t kSparkWidth = 18;
/// The figures in the order in which they give way.
constexpr std::string_view kDispensable[] = {"p50", "p99", "rate", "max"};

struct TableColumn {
  /// The title, and then a cell for each line.
  std::vector<std::string> cells;
  /// That of a figure, which is aligned to the right.
  std::string_view id;
  bool is_sorted = false;
  size_t width = 0;
};

/// A line's main cause, in as many words as there is room for.
class CauseCell {
 public:
  explicit CauseCell(const std::string& title) : whole_(title), what_(title) {}

  explicit CauseCell(const model::TopLine& line) {
    const model::Delays delays = line.delays();
    const auto blames = model::divide_blame(delays);
    if (blames.empty()) return;
    const auto brief = render::brief_cause(blames.front());
    whole_ = printable(render::blame_label(blames.front()));
    what_ = printable(brief.what);
    if (!brief.culprit.empty()) culprit_ = printable(' ' + brief.culprit);
  }

  size_t whole_width() const { return cells_of(whole_); }
  size_t brief_width() const { return cells_of(what_) + cells_of(culprit_); }
  size_t least_width() const {
    return std::min(cells_of(what_), kStartOfCause) + cells_of(culprit_);
  }

  std::string text(size_t width) const {
    if (whole_width() <= width) return whole_;
    return cut(cut(what_, std::max(width, least_width()) - cells_of(culprit_)) + culprit_, width);
  }

 private:
  std::string whole_;
  std::string what_;
  /// With the space before it.
  std::string culprit_;
};

/// All but the cause, which comes last and takes the room that is left.
std::vector<TableColumn> fixed_columns(const Listing& listing, Shown shown) {
  const auto figures = render::top_columns();
  std::vector<TableColumn> columns(listing.titles().size() - 1);
  const size_t names = columns.size() - figures.size();
  for (size_t i = 0; i < columns.size(); ++i) {
    columns[i].is_sorted = i == listing.sort_column();
    columns[i].cells = {(columns[i].is_sorted ? "*" : "") + printable(listing.titles()[i])};
    if (i >= names) columns[i].id = figures[i - names].id;
  }
  for (const auto* line : shown) {
    auto column = columns.begin();
    for (const auto& name : render::top_names(*line, listing.ranking()))
      column++->cells.push_back(printable(name));
    for (const auto& each : figures) {
      const auto figure = each.figure(*line, listing.seconds());
      column++->cells.push_back(figure ? figure->text : "-");
    }
  }
  for (auto& column : columns) {
    column.width = column.id.empty() ? 0 : kFigureWidth;
    for (const auto& cell : column.cells) column.width = std::max(column.width, cells_of(cell));
  }
  return columns;
}

size_t width_of(const std::vector<TableColumn>& columns, size_t gap) {
  size_t width = kMarksWidth;
  for (const auto& column : columns) width += column.width + gap;
  return width;
}

/// Takes from the widest name until the columns fit in `room`.
void narrow_names(std::vector<TableColumn>& columns, size_t room, size_t least) {
  while (width_of(columns, 1) > room) {
    const auto widest = std::ranges::max_element(columns, {}, [](const TableColumn& column) {
      return column.id.empty() ? column.width : 0;
    });
    if (!widest->id.empty() || widest->width <= least) return;
    --widest->width;
  }
}

void fit_columns(std::vector<TableColumn>& columns, size_t width,
                 const std::vector<CauseCell>& causes) {
  const auto leaving = [&](size_t (CauseCell::*wanted)() const, size_t most) {
    size_t widest = 0;
    for (const auto& cause : causes) widest = std::max(widest, (cause.*wanted)());
    return width - std::min({width, most, widest});
  };
  narrow_names(columns, leaving(&CauseCell::whole_width, kWholeCause), 2 * kShortName);
  narrow_names(columns, leaving(&CauseCell::brief_width, kCauseWithCulprit), kShortName);
  narrow_names(columns, leaving(&CauseCell::least_width, kCauseWithCulprit), kShorterName);
  for (const auto id : kDispensable) {
    const size_t most = id == kDispensable[0] ? kCauseWithCulprit : kLeastCause;
    if (width_of(columns, 1) <= leaving(&CauseCell::least_width, most)) break;
    std::erase_if(columns,
                  [id](const auto& column) { return column.id == id && !column.is_sorted; });
  }
  narrow_names(columns, width + 1, kShortestName);
}

void add_sparklines(std::vector<TableColumn>& columns, Shown shown) {
  model::Histogram all;
  for (const auto* line : shown) all.merge(line->latency);
  if (all.empty()) return;
  const render::Sparklines sparks(all, kSparkWidth, printable("\u2588") == "\u2588");
  TableColumn column{.cells = {sparks.axis()}, .width = sparks.width()};
  for (const auto* line : shown)
    column.cells.push_back(line->latency.empty() ? "" : sparks.line(line->latency));
  columns.push_back(std::move(column));
}

std::string row_text(const std::vector<TableColumn>& columns, size_t row, size_t gap) {
  std::string text;
  for (const auto& column : columns) {
    // The end of a path tells more than its start.
    const auto& whole = column.cells[row];
    const auto cell = (whole.starts_with('/') ? cut_start : cut)(whole, column.width);
    const std::string padding(column.width - cells_of(cell), ' ');
    text += column.id.empty() ? cell + padding : padding + cell;
    text.append(gap, ' ');
  }
  return text;
}

}  // namespace

Frame table_lines(const Listing& listing, size_t first, size_t count, size_t width) {
  const Shown shown = Shown(listing.lines()).subspan(first, count);
  const bool is_by_cause = listing.sort_column() + 1 == listing.titles().size();
  std::vector causes{CauseCell(std::string(is_by_cause ? "*cause" : "cause"))};
  for (const auto* line : shown) causes.emplace_back(*line);

  auto columns = fixed_columns(listing, shown);
  fit_columns(columns, width, causes);
  const size_t gap = width_of(columns, 2) + kWholeCause <= width ? 2 : 1;
  if (width_of(columns, gap) + kSparkWidth + gap + kWholeCause <= width)
    add_sparklines(columns, shown);

  const size_t cause_room = width - std::min(width, width_of(columns, gap));
  const auto text_of = [&](size_t row, std::string marks) {
    marks += row_text(columns, row, gap) + causes[row].text(cause_room);
    marks.erase(marks.find_last_not_of(' ') + 1);
    return cut(marks, width);
  };
  Frame lines{{text_of(0, "  "), Look::kStrong}};
  for (size_t i = 0; i < shown.size(); ++i) {
    const bool selected = first + i == listing.selection(), stuck = !shown[i]->stuck.empty();
    lines.push_back({text_of(i + 1, {selected ? '>' : ' ', stuck ? '!' : ' '}),
                     selected ? Look::kBar : (stuck ? Look::kAlert : Look::kPlain)});
  }
  return lines;
}

}  // namespace readlat::view
