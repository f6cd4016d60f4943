#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/latency/report.h"
#include "trace/spec/request.h"

namespace readlat::trace {

/// Why --strict fails this run, if it does.
std::optional<std::string> strict_failure(const model::LatencyReport& total);

/// What was lost or lumped together in a run, each with the remedy.
std::vector<std::string> warnings_for(const model::LatencyReport& total, const Request& request);

}  // namespace readlat::trace
