#pragma once

#include <string>

#include "render/html/latency_data.h"

namespace readlat::render::html {

/// The percentiles, the histogram and the heat map of each target. Many targets share one section,
/// which shows one of them at a time.
std::string summary_sections(const model::LatencyReport& report, const RowIndex& index,
                             const model::HeatMap& heat_map, const LatencyData& data);

}  // namespace readlat::render::html
