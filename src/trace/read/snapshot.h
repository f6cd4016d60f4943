#pragma once

#include "model/latency/report.h"
#include "trace/load/engine.h"

namespace readlat::trace {

/// Which row of a report each of the kernel's rows is part of.
using RowIds = std::map<size_t, model::RowId>;

/// The rows and the ledger as they stand. The programs may be running: nothing is locked or reset.
model::LatencyReport read_maps(const Engine& engine, const Plan& plan, KeyNames& names, RowIds& ids,
                               uint64_t now_ns);

/// The calls entered so far, for a small part of the cost.
uint64_t read_entered(const Engine& engine);

}  // namespace readlat::trace
