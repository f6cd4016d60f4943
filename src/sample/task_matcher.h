#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/cgroup.h"
#include "base/task_filter.h"
#include "sample/tasks.h"

namespace readlat::sample {

/// Tells in which cgroup a sample was taken. Without BPF, and unless cgroup v2 has the perf_event
/// controller, a thread's cgroup is read once from /proc. It is "(unknown)" if the thread has ended
/// by then.
class SampleCgroups {
 public:
  SampleCgroups();

  /// As /proc/PID/cgroup shows it. Not escaped.
  const std::string& path(const RawSample& sample, Task& task);

  /// 0 if it is not known.
  uint64_t id(const RawSample& sample, Task& task);

  /// Of the cgroup in this folder.
  std::string path(const std::string& folder) { return names_.path(cgroup_id(folder)); }

 private:
  CgroupNames names_;
  /// Whether the perf_event controller follows the v2 hierarchy.
  bool ids_are_v2_;
};

/// Applies the task filter in user space, where the BPF filter cannot be used: without privileges,
/// and on a tracepoint, where BPF would drop the samples of its other users too.
class TaskMatcher {
 public:
  /// `on_whole_cpus` is the plan's.
  TaskMatcher(const TaskFilter& tasks, bool on_whole_cpus);

  /// Takes in the processes that are chosen now, once fork records are being delivered.
  void start(std::optional<pid_t> command);
  void on_fork(const TaskRecord& record);

  bool chooses(const RawSample& sample, Task& task);

  /// As those of kernel::Selection.
  uint64_t forks() const { return forks_; }
  bool any_alive() const;

 private:
  bool is_in_containers(const RawSample& sample, Task& task);

  const TaskFilter& tasks_;
  bool on_whole_cpus_;
  pid_t self_;
  std::set<pid_t> processes_;
  uint64_t forks_ = 0;
  std::optional<SampleCgroups> cgroups_;
  std::vector<std::string> cgroup_paths_;
  /// Every cgroup that the chosen containers have had, since a sample may be read after its end.
  std::unordered_set<uint64_t> container_cgroups_;
  std::mutex containers_in_use_;
  std::shared_ptr<void> following_;
};

}  // namespace readlat::sample
