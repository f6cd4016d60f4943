#pragma once

#include <optional>

#include "base/error.h"

namespace readlat {

/// kernel.perf_event_paranoid, if it can be read.
std::optional<int> perf_paranoia();

/// The levels above 2, which Debian and Ubuntu add, keep perf events even from CAP_PERFMON. This
/// returns the error if such a level shuts this process out.
std::optional<Error> perf_events_closed();

}  // namespace readlat
