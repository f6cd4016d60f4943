#pragma once

#include <string>

#include "model/latency/report.h"

namespace readlat::render {

/// One line.
std::string latency_json(const model::LatencyReport& report);

/// One line, of kind "slow_call".
std::string slow_call_json(const model::Call& call, const model::RunInfo& info);

}  // namespace readlat::render
