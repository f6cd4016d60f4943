#pragma once

#include "trace/load/call_counters.h"
#include "trace/load/engine.h"
#include "trace/read/key_names.h"
#include "trace/read/waits.h"

namespace readlat::trace {

/// Which row of a report each of the kernel's rows is part of.
using RowIds = std::map<size_t, model::RowId>;

/// A loaded run, and what gives names to the numbers in its maps.
struct LoadedRun {
  const Engine& engine;
  const Plan& plan;
  const CallCounters& counters;
  KeyNames& names;
};

/// The rows and the ledger as they stand. The programs may be running: nothing is locked or reset.
model::LatencyReport read_maps(const LoadedRun& run, RowIds& ids, uint64_t now_ns);

/// The rows that lost too many calls, in a run that did not as a whole.
std::vector<model::LossyRow> read_lossy_rows(const LoadedRun& run,
                                             const model::LatencyReport& total);

/// The calls entered so far, for a small part of the cost.
uint64_t read_entered(const Engine& engine);

class Inspections;

/// Gives each row of `report` that --explain covers its breakdown.
void read_cells(const LoadedRun& run, const RowIds& ids, Waits& waits, Inspections& inspections,
                model::LatencyReport& report);

}  // namespace readlat::trace
