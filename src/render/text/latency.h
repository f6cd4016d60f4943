#pragma once

#include <string>

#include "model/latency/report.h"
#include "render/writer.h"

namespace readlat::render {

std::string latency_text(const model::LatencyReport& report, const Style& style);

}  // namespace readlat::render
