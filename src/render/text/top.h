#pragma once

#include <string>

#include "model/latency/report.h"
#include "render/writer.h"

namespace readlat::render {

/// Unless --top is given, the report of `readlat top` never has more lines than this, even with the
/// one that `readlat report` puts above it.
constexpr size_t kMaxTopLines = 45;

std::string top_text(const model::LatencyReport& report, const Style& style);

}  // namespace readlat::render
