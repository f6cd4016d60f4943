#pragma once

#include <map>
#include <optional>

#include "base/cgroup.h"
#include "containers/labels.h"
#include "model/explain/breakdown.h"

namespace readlat::trace {

/// Names the cgroups of waits and samples, and remembers those that are later removed.
class Cgroups {
 public:
  /// `in_v1`: the id is one in the cpu hierarchy of cgroup v1. Nothing for the root, and where the
  /// hierarchy is not mounted.
  const std::optional<model::Cgroup>& name(uint64_t id, bool in_v1 = false);

  void forget() {
    known_.clear();
    paths_.clear();
  }

 private:
  std::optional<model::Cgroup> look_up(uint64_t id, bool in_v1);

  std::map<std::pair<uint64_t, bool>, std::optional<model::Cgroup>> known_;
  /// By `in_v1`.
  std::map<bool, CgroupNames> paths_;
  std::optional<containers::Labels> labels_;
};

}  // namespace readlat::trace
