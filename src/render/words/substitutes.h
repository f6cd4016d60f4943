#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/latency/report.h"

/// The system calls that stand in for one kernel function, shown as one target.
namespace readlat::render {

/// The report with one target for each function's substitutes, and one row for each of its keys.
/// Single calls keep their own targets, unless they are stuck and so count in a row. It gives
/// nothing if no function has several substitutes.
std::optional<model::LatencyReport> with_substitutes_joined(const model::LatencyReport& report);

bool is_joined(const model::Target& target);

/// The system calls that a substitute, joined or not, is made of.
std::vector<std::string> joined_names(const model::Target& substitute);

}  // namespace readlat::render
