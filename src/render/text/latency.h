#pragma once

#include <string>

#include "model/latency/report.h"
#include "render/writer.h"

namespace readlat::render {

/// With a terminal in `style`, the text is fitted to that. Otherwise every row gets a chart, unless
/// the style has a number of them.
std::string latency_text(const model::LatencyReport& report, const Style& style);

}  // namespace readlat::render
