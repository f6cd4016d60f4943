#pragma once

#include <string>
#include <vector>

#include "render/words/columns.h"
#include "render/writer.h"

/// The table of a latency report's rows.
namespace readlat::render {

/// The rows that the text shows, and what they are part of.
struct ShownRows {
  const model::LatencyReport& report;
  const model::TargetExplanations& explained;
  const Style& style;
  std::vector<const RowEntry*> rows;
  /// The rows that --top leaves out.
  size_t hidden = 0;
  bool with_target = false;

  /// Whether a row needs a name at all. If not, there is only one.
  bool are_named() const { return with_target || !report.by.empty(); }

  /// The cells that name a row: its target, if `with_target`, and the values of its key.
  std::vector<std::string> names(const model::RowId& id) const;
};

ShownRows shown_rows(const model::LatencyReport& report, const model::TargetExplanations& explained,
                     const Style& style);

/// On a terminal, each row has a small histogram, empty columns are dropped, and the rest is cut to
/// the width. Lines under the table then say what was cut, and what the columns mean.
std::string row_table(const ShownRows& shown);

}  // namespace readlat::render
