#pragma once

#include <string>

#include "model/latency/report.h"
#include "render/text/chart.h"

namespace readlat::render {

struct LatencyTextOptions {
  ChartUnit unit = ChartUnit::kNatural;
  /// The most rows in the table, each of which gets a chart.
  size_t top = 10;
  bool time_of_day = false;
  bool colour = false;
  /// Whether to suggest --by filetype when vfs_read's time is mostly long waits.
  bool hint = true;
};

std::string latency_text(const model::LatencyReport& report, const LatencyTextOptions& options);

}  // namespace readlat::render
