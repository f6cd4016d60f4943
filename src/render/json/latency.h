#pragma once

#include <string>

#include "model/latency/report.h"

namespace readlat::render {

/// One line.
std::string latency_json(const model::LatencyReport& report);

}  // namespace readlat::render
