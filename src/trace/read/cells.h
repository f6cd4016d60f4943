#pragma once

#include "trace/read/snapshot.h"
#include "trace/read/stacks.h"

namespace readlat::trace {

/// Gives each row of `report` that --explain covers its breakdown.
void read_cells(const LoadedRun& run, const RowIds& ids, Waits& waits,
                model::LatencyReport& report);

}  // namespace readlat::trace
