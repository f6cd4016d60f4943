#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/chosen_containers.h"
#include "base/cpus.h"

namespace readlat {

/// Which tasks to measure. A thread is chosen if `pids`, `tids` or `command` names it. The names,
/// cgroups, containers and CPUs then restrict that set.
struct TaskFilter {
  std::vector<pid_t> pids;
  std::vector<pid_t> tids;
  std::vector<std::string> comms;
  std::vector<std::string> not_comms;
  /// Folders of the cgroup v2 file system. Each stands for its descendants too.
  std::vector<std::string> cgroups;
  CpuList cpus;
  /// With `all`, `pids` or `tids`, the command only sets how long the run lasts.
  std::vector<std::string> command;
  bool all = false;
  /// `pids` stand for their present and future descendants too.
  bool children = false;
  /// What --container was given, and null or the containers that this means. A task passes if it is
  /// in one of them or in one of `cgroups`.
  std::vector<std::string> container_names;
  std::shared_ptr<ChosenContainers> containers;
  /// They need not be running yet. That holds with a command too, which may start them.
  bool awaits_containers = false;

  bool by_cgroup() const { return !cgroups.empty() || containers; }

  bool follows_children() const { return children && !pids.empty(); }

  /// Whether the command and its descendants are what is measured.
  bool follows_command() const { return !command.empty() && !all && pids.empty() && tids.empty(); }

  /// Whether only some processes or threads are chosen by id.
  bool by_id() const { return follows_command() || !pids.empty() || !tids.empty(); }
};

/// Drops the processes and threads that have ended, and returns what the user should be told.
/// Throws unless one is left, the command exists, a chosen CPU is online, and the containers that
/// are not awaited are running.
[[nodiscard]] std::vector<std::string> settle_tasks(TaskFilter& tasks);

/// The processes that -p chooses at this moment: with --children, their descendants too.
std::vector<pid_t> whole_processes(const TaskFilter& tasks);

/// The whole processes, and also the processes of the threads that -t names.
std::set<pid_t> chosen_processes(const TaskFilter& tasks);

/// Counts the descendants that plain -p leaves out, and says so.
class LeftOutDescendants {
 public:
  /// Counts the descendants that exist now.
  explicit LeftOutDescendants(const TaskFilter& tasks);

  std::optional<std::string> notice_at_start() const;

  /// The chosen processes forked `forks` times during the run. Nothing if notice_at_start() spoke.
  std::optional<std::string> notice_at_end(uint64_t forks) const;

  bool any(uint64_t forks) const { return applies_ && present_ + forks > 0; }

 private:
  bool applies_;
  size_t present_;
};

/// "dd and its descendants", "process 12 on CPUs 0-1", "every process".
std::string describe_tasks(const TaskFilter& tasks);

}  // namespace readlat
