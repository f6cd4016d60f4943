#pragma once

#include <vector>

#include "model/counters/report.h"

namespace readlat::model {

/// The means and spreads of several runs of one command. Each run has the same rows.
CounterReport mean_of(const std::vector<CounterReport>& runs);

}  // namespace readlat::model
