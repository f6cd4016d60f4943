#pragma once

#include <string>
#include <vector>

#include "render/words/columns.h"

namespace readlat::render::html {

/// The sum of the rows that have one value of one key.
struct KeyTotal {
  std::string name;
  /// It has only `latency` and `partial`.
  model::Row sum;
  size_t rows = 0;
  /// Its rows are overflow rows that gave up this key.
  bool given_up = false;
  /// Null if its rows are of several targets.
  const model::Target* target = nullptr;
};

/// A report's rows, and their totals by each key. Here the target is key 0, and the report's own
/// keys follow it. The page's tables and its data number the rows and the totals alike.
struct RowIndex {
  explicit RowIndex(const model::LatencyReport& report);

  /// As rows_with_calls() gives them.
  std::vector<const RowEntry*> rows;
  /// For each key, with the greatest time first.
  std::vector<std::vector<KeyTotal>> totals;
  /// For each row and each key, the position of the total that the row is in.
  std::vector<std::vector<size_t>> places;
};

/// The target as a table names it.
std::string target_name(const model::Target& target);

}  // namespace readlat::render::html
