#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/fd.h"
#include "base/task_filter.h"

namespace readlat::counting {

/// A thread or a cgroup for which counters are opened; by default, everyone.
struct Subject {
  pid_t tid = -1;
  /// The threads and processes that it starts are counted with it.
  bool inherit = false;
  /// Counting begins with its execve.
  bool on_exec = false;

  /// The folder of a cgroup, whose counters take in its descendants.
  Fd cgroup;
  std::string folder;
  /// With --by cgroup: its path, and the subject whose counts include its own.
  std::optional<std::string> path;
  std::optional<size_t> parent;
};

/// The command, or each thread that -p and -t choose at this moment.
std::vector<Subject> task_subjects(const TaskFilter& tasks, std::optional<pid_t> command);

/// Leaves out the folders that lie inside another, which would be counted twice.
std::vector<std::string> outermost_cgroups(const std::vector<std::string>& folders);

/// The cgroups in `folders`, or the root if there are none; with `each`, all their descendants too,
/// parents first. Throws if the kernel cannot count by cgroup.
std::vector<Subject> cgroup_subjects(const std::vector<std::string>& folders, bool each);

/// The paths of the cgroups that now lie directly below one of `known`, and are not among them.
std::vector<std::string> cgroups_made_since(const std::vector<Subject>& known);

}  // namespace readlat::counting
