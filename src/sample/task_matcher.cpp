#include "sample/task_matcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"

namespace readlat::sample {
namespace {

bool is_among(const std::string& comm, const std::vector<std::string>& names) {
  constexpr size_t kLongestComm = 15;
  return std::ranges::any_of(names,
                             [&](auto& name) { return name.substr(0, kLongestComm) == comm; });
}

bool is_under(std::string_view path, std::string_view top) {
  return top == "/" || path == top || (path.starts_with(top) && path[top.size()] == '/');
}

std::string read_cgroup(pid_t tid) {
  const auto text = try_read_file(fmt::format("/proc/{}/cgroup", tid)).value_or("");
  for (const auto line : split(text, '\n')) {
    if (line.starts_with("0::")) return std::string(line.substr(3));
  }
  return tid == 0 ? "/" : "(unknown)";
}

}  // namespace

SampleCgroups::SampleCgroups() : ids_are_v2_(true) {
  // The kernel enables it below the root only along with some other controller.
  const auto enabled = read_setting(cgroup_mount().point + "/cgroup.subtree_control");
  if (enabled.value_or("").empty()) ids_are_v2_ = false;
  const auto text = try_read_file("/proc/self/cgroup").value_or("");
  for (const auto line : split(text, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() > 1 && fields[1].find("perf_event") != line.npos) ids_are_v2_ = false;
  }
}

const std::string& SampleCgroups::path(const RawSample& sample, Task& task) {
  if (sample.noted_cgroup) return names_.path(*sample.noted_cgroup);
  if (ids_are_v2_ && sample.cgroup != 0) return names_.path(sample.cgroup);
  if (!task.cgroup) task.cgroup = read_cgroup(sample.tid);
  return *task.cgroup;
}

uint64_t SampleCgroups::id(const RawSample& sample, Task& task) {
  if (sample.noted_cgroup) return *sample.noted_cgroup;
  if (ids_are_v2_ && sample.cgroup != 0) return sample.cgroup;
  if (!task.cgroup_id) task.cgroup_id = names_.id(path(sample, task));
  return *task.cgroup_id;
}

TaskMatcher::TaskMatcher(const TaskFilter& tasks, bool on_whole_cpus)
    : tasks_(tasks), on_whole_cpus_(on_whole_cpus), self_(getpid()) {
  if (tasks.by_cgroup()) cgroups_.emplace();
  for (const auto& folder : tasks.cgroups) cgroup_paths_.push_back(cgroups_->path(folder));
  if (!tasks.containers) return;
  following_ = tasks.containers->follow([this](const std::vector<ChosenCgroup>& now) {
    const std::scoped_lock lock(containers_in_use_);
    for (const auto& cgroup : now) container_cgroups_.insert(cgroup.id);
  });
}

bool TaskMatcher::is_in_containers(const RawSample& sample, Task& task) {
  const uint64_t id = cgroups_->id(sample, task);
  const std::scoped_lock lock(containers_in_use_);
  return container_cgroups_.contains(id);
}

void TaskMatcher::start(std::optional<pid_t> command) {
  const auto whole =
      tasks_.follows_command() ? std::vector{command.value()} : whole_processes(tasks_);
  processes_.insert(whole.begin(), whole.end());
}

void TaskMatcher::on_fork(const TaskRecord& record) {
  if (record.pid == record.parent_pid) return;
  const bool from_chosen = processes_.contains(record.parent_pid);
  forks_ += from_chosen ? 1 : 0;
  if (from_chosen && (tasks_.follows_command() || tasks_.children)) {
    processes_.insert(record.pid);
  } else {
    processes_.erase(record.pid);  // Its id was a chosen process's once.
  }
}

bool TaskMatcher::any_alive() const {
  return std::ranges::any_of(processes_, process_is_alive);
}

bool TaskMatcher::chooses(const RawSample& sample, Task& task) {
  if (sample.pid == self_) return false;
  const bool only_chosen_have_events = tasks_.follows_command() && !on_whole_cpus_;
  if (tasks_.by_id() && !only_chosen_have_events && !processes_.contains(sample.pid) &&
      std::ranges::count(tasks_.tids, sample.tid) == 0) {
    return false;
  }
  if (!tasks_.comms.empty() && !is_among(task.comm, tasks_.comms)) return false;
  if (is_among(task.comm, tasks_.not_comms)) return false;
  if (tasks_.containers && is_in_containers(sample, task)) return true;
  return !cgroups_ || std::ranges::any_of(cgroup_paths_, [&](const std::string& top) {
    return is_under(cgroups_->path(sample, task), top);
  });
}

}  // namespace readlat::sample
