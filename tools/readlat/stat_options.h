#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common_options.h"
#include "counting/plan.h"

namespace readlat::cli {

struct StatOptions {
  std::vector<counting::CounterSet> sets;
  std::vector<std::string> counterinfo;
  TaskFilter tasks;
  Timing timing;
  OutputOptions output;
  render::Style style;
  bool per_cpu = false;
  bool per_cgroup = false;
  bool perf_json = false;
  /// How often to run the command; 0 is until a signal.
  uint64_t repeats = 1;
};

/// The command line on top of its --config files, checked and with defaults filled in.
/// Nothing if the help was asked for.
std::optional<StatOptions> parse_stat_options(const Arguments& arguments);

}  // namespace readlat::cli
