#include "trace/read/earlier_threads.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"

namespace readlat::trace {
namespace {

bool has_comm(const std::vector<std::string>& names, const std::string& comm) {
  constexpr size_t kKeptBytes = 15;
  return std::ranges::any_of(
      names, [&](std::string_view name) { return name.substr(0, kKeptBytes) == comm; });
}

/// The path in the line "NUMBER:CONTROLLER:PATH". That of cgroup v2 names no controller.
std::optional<std::string> cgroup_path_for(std::string_view controller,
                                           std::string_view membership) {
  for (const auto line : split(membership, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() >= 3 && fields[1] == controller)
      return std::string(line.substr(fields[0].size() + controller.size() + 2));
  }
  return std::nullopt;
}

/// The freezer of cgroup v1 can leave a thread in its call, and show it as uninterruptible.
bool is_frozen_by_v1(std::string_view membership) {
  const auto path = cgroup_path_for("freezer", membership);
  if (!path) return false;
  const auto state = read_setting("/sys/fs/cgroup/freezer" + *path + "/freezer.state");
  return state == "FROZEN";
}

}  // namespace

EarlierThreads::EarlierThreads(const TaskFilter& tasks)
    : tasks_(tasks), mount_(find_cgroup_mount()) {
  for (const auto& folder : tasks.cgroups) {
    struct stat status{};
    if (stat(folder.c_str(), &status) == 0) cgroups_.insert(status.st_ino);
  }
  if (!tasks.containers) return;
  for (const auto& cgroup : tasks.containers->cgroups()) cgroups_.insert(cgroup.id);
}

std::vector<ThreadId> EarlierThreads::list() const {
  const auto listed = tasks_.by_id() ? whole_processes(tasks_) : list_processes();
  const std::set<pid_t> processes(listed.begin(), listed.end());
  std::vector<ThreadId> threads;
  for (const pid_t pid : processes) {
    if (pid == getpid()) continue;
    for (const pid_t tid : threads_of(pid)) threads.push_back({pid, tid});
  }
  for (const pid_t tid : std::set(tasks_.tids.begin(), tasks_.tids.end())) {
    const auto pid = process_of(tid);
    if (pid && !processes.contains(*pid)) threads.push_back({*pid, tid});
  }
  return threads;
}

bool EarlierThreads::is_chosen_sleeper(const ThreadStat& thread) const {
  // A worker of io_uring has a copy of its parent's registers, but makes no call.
  constexpr uint64_t kExiting = 0x4, kIoWorker = 0x10, kKernelThread = 0x200000;
  return (thread.state == 'S' || thread.state == 'D') &&
         (thread.flags & (kExiting | kIoWorker | kKernelThread)) == 0 &&
         (tasks_.comms.empty() || has_comm(tasks_.comms, thread.comm)) &&
         !has_comm(tasks_.not_comms, thread.comm) &&
         (tasks_.cpus.empty() || std::ranges::binary_search(tasks_.cpus, thread.cpu));
}

std::optional<uint64_t> EarlierThreads::chosen_cgroup(ThreadId thread) {
  const auto [entry, added] = judged_.try_emplace(thread.read("cgroup"));
  if (added) entry->second = judge_cgroups(entry->first);
  return entry->second;
}

std::optional<uint64_t> EarlierThreads::judge_cgroups(std::string_view membership) const {
  if (is_frozen_by_v1(membership)) return std::nullopt;
  const auto path = cgroup_path_for("", membership);
  // One outside our cgroup namespace begins with "/..".
  if (!mount_ || !path || !path->starts_with(mount_->root) || path->starts_with("/.."))
    return tasks_.by_cgroup() ? std::nullopt : std::optional<uint64_t>(0);
  const auto events =
      try_read_file(mount_->point + "/" + path->substr(mount_->root.size()) + "/cgroup.events");
  if (events && events->find("frozen 1") != std::string::npos) return std::nullopt;
  const CgroupNames names(*mount_);
  if (tasks_.by_cgroup() && !is_under_chosen(*path, names)) return std::nullopt;
  return names.id(*path);
}

bool EarlierThreads::is_under_chosen(std::string path, const CgroupNames& names) const {
  for (; !path.empty(); path.resize(path.rfind('/'))) {
    if (cgroups_.contains(names.id(path))) return true;
  }
  return cgroups_.contains(names.id("/"));
}

}  // namespace readlat::trace
