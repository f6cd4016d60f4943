#pragma once

#include <string>

#include "model/latency/report.h"

/// Single calls: slow ones, and those that have not returned.
namespace readlat::render {

/// The titles of slow_call_line()'s columns.
std::string slow_call_header();

/// One line. The columns are fixed, since each is printed before the next is known.
std::string slow_call_line(const model::Call& call);

/// A section for the report's `slowest`; nothing if it has none.
std::string slowest_text(const model::LatencyReport& report);

/// The same for its `running`. Calls that wait in the same way share their lines.
std::string running_text(const model::LatencyReport& report);

/// "5.1ms blocked, interruptible; 12us on the CPU".
std::string split_phrase(const model::Split& split);

}  // namespace readlat::render
