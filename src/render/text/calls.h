#pragma once

#include <string>

#include "render/words/columns.h"

/// Single calls: slow ones, and those that have not returned.
namespace readlat::render {

/// The titles of slow_call_line()'s columns.
std::string slow_call_header(const CallColumns& more);

/// One line, with a column for each of the -e `more`. The columns have fixed widths, since each
/// line is printed before the next is known.
std::string slow_call_line(const model::Call& call, const CallColumns& more = {});

/// A section for the report's `slowest`; nothing if it has none.
std::string slowest_text(const model::LatencyReport& report,
                         const model::TargetExplanations& explained);

/// The same for its `running`. Calls that wait in the same way share their lines.
std::string running_text(const model::LatencyReport& report);

}  // namespace readlat::render
