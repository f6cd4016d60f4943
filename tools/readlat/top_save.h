#pragma once

#include <string>

#include "model/latency/report.h"

namespace readlat::cli {

/// Writes `total` as JSON to a new file in the current folder, and gives that file's path. If it
/// throws, it leaves no file.
std::string save_top_run(const model::LatencyReport& total);

}  // namespace readlat::cli
