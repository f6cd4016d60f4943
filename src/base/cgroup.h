#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/mounts.h"

namespace readlat {

/// Where cgroup v2 is mounted.
std::optional<Mount> find_cgroup_mount();

/// The same, but it throws on a machine that has only v1.
Mount cgroup_mount();

/// The folder of a cgroup, given as that folder or as /proc/PID/cgroup shows it.
std::string find_cgroup(const std::string& path);

/// The id by which the kernel knows the cgroup in this folder.
uint64_t cgroup_id(const std::string& folder);

/// Names cgroups as /proc/PID/cgroup does, and remembers those that are later removed.
class CgroupNames {
 public:
  explicit CgroupNames(Mount mount = cgroup_mount()) : mount_(std::move(mount)) {}

  /// "(removed cgroup N)" if it was gone before it was first asked for. Not escaped.
  const std::string& path(uint64_t id);

  /// The id of the cgroup that has this path now; 0 if none has.
  uint64_t id(const std::string& path) const;

 private:
  void scan();

  Mount mount_;
  std::map<uint64_t, std::string> paths_;
};

}  // namespace readlat
