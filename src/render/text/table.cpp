#include "render/text/table.h"

#include <algorithm>
#include <numeric>

#include "base/escape.h"

namespace readlat::render {

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)), order_(columns_.size()) {
  std::iota(order_.begin(), order_.end(), 0);
}

size_t Table::widest_cell(size_t column) const {
  size_t width = 0;
  for (const auto& row : rows_) width = std::max(width, count_characters(row.at(column)));
  return width;
}

void Table::drop_empty_columns() {
  std::erase_if(order_, [this](size_t column) { return widest_cell(column) == 0; });
}

void Table::move_wide_columns_last(size_t limit) {
  std::ranges::stable_partition(order_,
                                [&](size_t column) { return widest_cell(column) <= limit; });
}

std::string Table::text() const {
  std::vector<std::string> lines(1 + rows_.size());
  for (const size_t i : order_) {
    const auto& [title, align] = columns_[i];
    const size_t width = std::max(count_characters(title), widest_cell(i));
    for (size_t line = 0; line < lines.size(); ++line) {
      const std::string& cell = line == 0 ? title : rows_[line - 1][i];
      const std::string padding(width - count_characters(cell), ' ');
      lines[line] += (align == kLeft ? cell + padding : padding + cell) + "  ";
    }
  }
  std::string text;
  for (auto& line : lines) {
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty() || &line != lines.data()) text += line + '\n';
  }
  return text;
}

}  // namespace readlat::render
