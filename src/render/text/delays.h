#pragma once

#include <string>

#include "model/latency/report.h"

/// Who had the CPU during the waits that --runq times.
namespace readlat::render {

/// Whole lines, for a row of the target runq. There are none if no cause is known.
std::string cpu_holder_lines(const model::Delays& delays);

/// The same for all rows of that target.
std::string cpu_holder_lines(const model::LatencyReport& report);

}  // namespace readlat::render
