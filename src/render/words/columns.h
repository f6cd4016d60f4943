#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/explain/explanation.h"

/// The columns of the tables of rows and of calls, for every format that draws them.
namespace readlat::render {

/// A number in a table.
struct Figure {
  /// The table sorts by this.
  double value = 0;
  std::string text;
  /// The part of some whole, from 0 to 1, which a format may draw as a bar.
  std::optional<double> share;
};

struct RowColumn {
  /// The column's one name, which is also its heading.
  std::string id;
  /// Gives no figure for a row in which it was not measured.
  std::function<std::optional<Figure>(const model::Row&)> figure;
  /// If this is set, the column is shown only when it holds for one of the rows.
  bool (*needed_by)(const model::Row&) = nullptr;
  /// What it holds, if its name does not say.
  std::string meaning;
};

constexpr const char* kTailColumn = "of tail";

/// Whether the column is one of those for -e, which come after all others.
bool is_event_column(const std::string& id);

using RowEntry = model::LatencyReport::Rows::value_type;

/// The rows that have calls, with the greatest total time first. With the key `lock`, those
/// without a lock come last.
std::vector<const RowEntry*> rows_with_calls(const model::LatencyReport& report);

/// Whether a row has -e events, which only the table shows.
bool has_events(const RowEntry* row);

/// The columns to show for `rows`. Shares are of the whole report, which has those rows.
std::vector<RowColumn> row_columns(const std::vector<const RowEntry*>& rows,
                                   const model::LatencyReport& report,
                                   const model::TargetExplanations& explained);

struct SlowestCalls {
  const char* title;
  const std::vector<model::Call>& calls;
};

/// What to list for --slowest: the calls that are not idle, if a verdict leaves idle ones out.
SlowestCalls slowest_calls(const model::LatencyReport& report,
                           const model::TargetExplanations& explained);

/// What a table of calls has a column for, besides what all calls have.
struct CallColumns {
  std::set<std::string> events;
  std::vector<std::string> values;

  void add(const model::Call& call);
  bool operator==(const CallColumns&) const = default;
};

CallColumns columns_of(const std::vector<model::Call>& calls);

/// One of the call's values, by its name.
std::optional<std::string> value_text(const model::Call& call, const std::string& name);

}  // namespace readlat::render
