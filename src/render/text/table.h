#pragma once

#include <string>
#include <vector>

#include "base/width.h"

namespace readlat::render {

enum Align { kLeft, kRight };

/// Text in columns, each as wide as its widest cell.
class Table {
 public:
  struct Column {
    std::string title;
    Align align = kRight;
  };

  /// The spaces between two columns.
  static constexpr size_t kGap = 2;

  explicit Table(std::vector<Column> columns);

  /// One cell for each column.
  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }

  /// Leaves out the columns in which no row has anything.
  void drop_empty_columns();

  /// Moves the columns with a cell wider than `limit` to the end, where they push no other column
  /// off the screen.
  void move_wide_columns_last(size_t limit);

  /// The titles, unless all are empty, and then the rows. In a row that is wider than `width`, the
  /// last cell is broken between words.
  std::string text(size_t width = kAnyWidth) const;

 private:
  /// The width of the widest cell in a column, without its title.
  size_t widest_cell(size_t column) const;

  std::vector<Column> columns_;
  /// The indices of the columns to show, from left to right.
  std::vector<size_t> order_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace readlat::render
