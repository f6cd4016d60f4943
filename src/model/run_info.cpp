#include "model/run_info.h"

#include <fmt/core.h>

#include <random>

#include "model/merge.h"

namespace readlat::model {

std::string new_run_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

std::string describe_missed_cpus(const RunInfo& info) {
  std::vector<std::string> cpus;
  cpus.reserve(info.missed_cpus.size());
  for (const int cpu : info.missed_cpus) cpus.push_back(std::to_string(cpu));
  return fmt::format("CPU{} {} came online during the run, and some of what ran there is missing",
                     cpus.size() == 1 ? "" : "s", list_briefly(cpus));
}

}  // namespace readlat::model
