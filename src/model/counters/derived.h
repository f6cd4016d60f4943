#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/counters/report.h"

namespace readlat::model {

/// A ratio or a rate: 1.5 "insn per cycle", 3.2 "% of branches", 410 "MiB/s".
struct Derived {
  double value = 0;
  std::string unit;
};

/// A counted row over `seconds`: per second, or for a clock in CPUs utilized.
Derived rate_of(const CounterRow& row, double seconds);

/// The most telling figure for each of the report's rows; none where an input was not counted.
std::vector<std::optional<Derived>> derive(const CounterReport& report);

}  // namespace readlat::model
