#pragma once

#include <string>
#include <vector>

#include "render/text/row_table.h"

namespace readlat::render {

/// What the text has on each row besides its line in the table: a chart, a stack and a verdict.
/// Only the chart can be left out.
class RowDetails {
 public:
  explicit RowDetails(const ShownRows& shown);

  /// The most charts that text() can draw. Unless the user has given a number, a terminal gets
  /// charts only for a few rows that have many calls and much of the time, and none in an interval.
  size_t max_charts() const { return max_charts_; }

  std::string text(size_t charts) const;

 private:
  struct Detail {
    std::string heading;
    /// It is empty if the row is not to have one.
    std::string chart;
    std::string stack;
    std::string verdict;
  };

  std::vector<Detail> details_;
  size_t max_charts_ = 0;
};

}  // namespace readlat::render
