#pragma once

#include <prometheus/metric_family.h>

#include <vector>

#include "model/latency/report.h"

namespace readlat::serve {

using Families = std::vector<prometheus::MetricFamily>;

/// A trace's totals as metrics. What was not measured has no series.
Families to_metrics(const model::LatencyReport& report);

}  // namespace readlat::serve
