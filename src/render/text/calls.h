#pragma once

#include <string>

#include "base/width.h"
#include "render/words/columns.h"

/// Single calls: slow ones, and those that have not returned.
namespace readlat::render {

/// A section for the report's `slowest`; nothing if it has none.
std::string slowest_text(const model::LatencyReport& report,
                         const model::TargetExplanations& explained, size_t width = kAnyWidth);

/// The same for its `running`. Calls that wait in the same way share their lines.
std::string running_text(const model::LatencyReport& report, size_t width = kAnyWidth);

}  // namespace readlat::render
