#pragma once

#include "trace/read/snapshot.h"

namespace readlat::trace {

/// A warning with the likely reason for each span of which most starts have had no end.
std::vector<std::string> explain_unended_spans(const LoadedRun& run,
                                               const model::LatencyReport& total);

}  // namespace readlat::trace
