#pragma once

#include <map>

#include "trace/sources/plan.h"

/// Why a target had no calls.
namespace readlat::trace {

struct EndedRun {
  const Request& request;
  const Plan& plan;
  const model::LatencyReport& total;
  /// Plain -p left out descendants of its processes.
  bool left_descendants_out = false;
};

/// A notice for each target that had no calls, if a likely reason is known.
std::vector<std::string> explain_no_calls(const EndedRun& run);

/// A module takes its probes along when it is unloaded, and does not bring them back.
class ModuleWatch {
 public:
  ModuleWatch() = default;
  explicit ModuleWatch(const Plan& plan);

  /// One for each probed module that is no longer the one that was probed, and only once.
  std::vector<std::string> take_notices();

 private:
  struct Module {
    /// The inode of the module's folder in sysfs, which is new at each load.
    uint64_t inode = 0;
    std::vector<std::string> targets;
  };

  std::map<std::string, Module> modules_;
};

}  // namespace readlat::trace
