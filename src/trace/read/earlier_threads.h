#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/cgroup.h"
#include "base/task_filter.h"
#include "trace/read/thread_files.h"

namespace readlat::trace {

/// Applies a run's filter on tasks to what /proc shows, as the programs do to the current task.
class EarlierThreads {
 public:
  /// `tasks` has to outlive this.
  explicit EarlierThreads(const TaskFilter& tasks);

  /// Those that the ids choose, without readlat's own. A command has none yet.
  std::vector<ThreadId> list() const;

  /// Whether it is a program's thread that sleeps, and that the names and CPUs choose.
  bool is_chosen_sleeper(const ThreadStat& thread) const;

  /// The id of its cgroup, or 0 without cgroup v2. Nothing if that is not chosen, or is frozen.
  std::optional<uint64_t> chosen_cgroup(ThreadId thread);

 private:
  std::optional<uint64_t> judge_cgroups(std::string_view membership) const;
  bool is_under_chosen(std::string path, const CgroupNames& names) const;

  const TaskFilter& tasks_;
  std::optional<Mount> mount_;
  std::set<uint64_t> cgroups_;
  /// By the text of the file "cgroup".
  std::map<std::string, std::optional<uint64_t>> judged_;
};

}  // namespace readlat::trace
