#pragma once

#include <map>
#include <string>
#include <vector>

#include "render/text/table.h"
#include "render/words/columns.h"

/// The columns of single calls.
namespace readlat::render {

/// "cat[7]", or "app[7/9]" for a thread that is not the first.
std::string process_name(const model::Call& call);

/// The target's name, without the folder of a user function's file.
std::string short_name(const model::Target& target);

/// Lays out calls in columns that allow for every call that has been added.
class CallLines {
 public:
  struct Layout {
    /// On a terminal, the cells that do not fit this go to a further line, with their titles.
    size_t width = kAnyWidth;
    /// Leaves out the columns in which no call has anything.
    bool drops_empty = false;
    /// Each line is printed before the next call is known. Columns then start out wide, and off a
    /// terminal they never change.
    bool streams = false;
  };

  explicit CallLines(const Layout& layout) : layout_(layout) {}

  void add(const model::Call& call);
  std::string header() const;
  std::string line(const model::Call& call) const;

 private:
  struct Cell {
    Table::Column column;
    /// The width of a stream's column off a terminal, and its least width on one.
    size_t fixed_width;
    size_t least_width;
    std::optional<std::string> text;
    /// It is understood without its title.
    bool is_phrase = false;
  };

  std::vector<Cell> cells_of(const model::Call& call) const;
  size_t width_of(const Cell& cell) const;
  std::string line_of(const model::Call& call, bool titles) const;

  Layout layout_;
  CallColumns more_;
  bool has_waits_ = false;
  /// By the column's title: its widest cell, if it has had any.
  std::map<std::string, size_t> widest_;
};

/// The calls of --slower-than, as they come.
class SlowCallLog {
 public:
  /// The call's line. A header comes before it if it is the `first`, or if the columns have
  /// changed.
  std::string lines(const model::Call& call, size_t width, bool first);

 private:
  std::optional<CallLines> lines_;
  size_t width_ = 0;
  std::string header_;
};

}  // namespace readlat::render
