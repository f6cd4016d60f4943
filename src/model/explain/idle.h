#pragma once

#include "model/explain/tail.h"
#include "model/latency/report.h"

/// Which calls are long only because they had nothing to do.
namespace readlat::model {

/// No wait in a user function or a span is idle, unless --idle drop says so.
bool can_be_idle(const Target& target, IdleRule rule);

/// Whether the cell's calls sleep for more than half of their time in waits of an idle kind.
bool mostly_idles(const CellId& id, const Cell& cell);

/// The cell's time without its idle sleep, and without what any busy machine adds: interrupts, and
/// waits for a CPU that no quota caused.
uint64_t own_time_ns(const CellId& id, const Cell& cell);

/// mostly_idles() for one call, by its longest wait or the one that it is in.
bool is_idle(const Call& call, IdleRule rule);

}  // namespace readlat::model
