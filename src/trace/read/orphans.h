#pragma once

#include <set>

#include "trace/load/engine.h"

namespace readlat::trace {

/// Frees the slots of these processes, each given as slot::process, and counts their calls as lost.
/// See core/processes.bpf.h.
void drop_orphans(const Engine& engine, const std::set<uint64_t>& ended);

}  // namespace readlat::trace
