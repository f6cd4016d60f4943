#include "render/text/table.h"

#include <algorithm>
#include <numeric>

namespace readlat::render {

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)), order_(columns_.size()) {
  std::iota(order_.begin(), order_.end(), 0);
}

size_t Table::widest_cell(size_t column) const {
  size_t width = 0;
  for (const auto& row : rows_) width = std::max(width, display_width(row.at(column)));
  return width;
}

void Table::drop_empty_columns() {
  std::erase_if(order_, [this](size_t column) { return widest_cell(column) == 0; });
}

void Table::move_wide_columns_last(size_t limit) {
  std::ranges::stable_partition(order_,
                                [&](size_t column) { return widest_cell(column) <= limit; });
}

std::string Table::text(size_t width) const {
  std::vector<std::string> lines(1 + rows_.size());
  size_t start = 0;
  for (const size_t i : order_) {
    const auto& [title, align] = columns_[i];
    const size_t widest = std::max(display_width(title), widest_cell(i));
    const bool may_break = i == order_.back() && align == kLeft;
    for (size_t line = 0; line < lines.size(); ++line) {
      const std::string& cell = line == 0 ? title : rows_[line - 1][i];
      const std::string padding(widest - display_width(cell), ' ');
      if (may_break) {
        lines[line] += hanging(cell, start, width);
        lines[line].pop_back();
      } else {
        lines[line] += (align == kLeft ? cell + padding : padding + cell) + std::string(kGap, ' ');
      }
    }
    start += widest + kGap;
  }
  std::string text;
  for (auto& line : lines) {
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty() || &line != lines.data()) text += line + '\n';
  }
  return text;
}

}  // namespace readlat::render
