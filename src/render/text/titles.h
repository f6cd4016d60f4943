#pragma once

#include <string>

#include "model/explain/explanation.h"
#include "render/writer.h"

/// What a latency report's text calls its targets.
namespace readlat::render {

/// `text` in bold, where there is colour.
std::string emphasised(const std::string& text, const Style& style);

/// `text` as a line, which on a terminal is broken between words if it is too long.
std::string fitted_line(const std::string& text, const Style& style);

bool is_explained(const model::LatencyReport& report);

/// Whether the targets are so many that they have one title together.
bool shares_title(const model::LatencyReport& report);

/// For each target, or for all together: how it was timed, its calls and its percentiles.
std::string titles(const model::LatencyReport& report, const model::TargetExplanations& explained,
                   const Style& style);

/// The target's name in a row. It says that it is a substitute if no title does.
std::string target_cell(const model::Target& target, const model::LatencyReport& report,
                        const Style& style);

}  // namespace readlat::render
