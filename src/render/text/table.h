#pragma once

#include <string>
#include <vector>

namespace readlat::render {

enum Align { kLeft, kRight };

/// Text in columns, each as wide as its widest cell.
class Table {
 public:
  struct Column {
    std::string title;
    Align align = kRight;
  };

  explicit Table(std::vector<Column> columns);

  /// One cell for each column.
  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }

  /// The titles, unless all are empty, and then the rows.
  std::string text() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace readlat::render
