#pragma once

#include <string>

#include "model/latency/report.h"

namespace readlat::render {

std::string latency_csv_header(const model::LatencyReport& report);

/// A line for each bucket in use.
std::string latency_csv(const model::LatencyReport& report);

}  // namespace readlat::render
