#include "base/task_filter.h"

#include <fmt/ranges.h>
#include <poll.h>

#include <algorithm>

#include "base/error.h"
#include "base/executable.h"
#include "base/process.h"
#include "base/strings.h"
#include "base/units.h"

namespace readlat {
namespace {

bool is_running(pid_t pid) {
  const Fd pidfd = open_pidfd(pid);
  const int code = errno;
  if (!pidfd && (code == EINVAL || code == ENOENT)) {
    if (!thread_is_alive(pid)) return false;
    throw Error(fmt::format("{} is a thread, not a process", pid),
                fmt::format("Use -t {}, or give -p the id of its process.", pid));
  }
  if (!pidfd && code != ESRCH) throw os_error(fmt::format("cannot watch process {}", pid), code);
  pollfd ended{.fd = pidfd.get(), .events = POLLIN};
  return pidfd && poll(&ended, 1, 0) == 0;
}

/// Takes those that have ended out of `ids`, and names them.
std::vector<std::string> drop_ended(std::vector<pid_t>& ids, bool (*is_alive)(pid_t)) {
  std::vector<std::string> ended;
  std::erase_if(ids, [&](pid_t id) {
    if (is_alive(id)) return false;
    ended.push_back(std::to_string(id));
    return true;
  });
  return ended;
}

void settle_ids(TaskFilter& tasks, std::vector<std::string>& notices) {
  const auto processes = drop_ended(tasks.pids, is_running);
  const auto threads = drop_ended(tasks.tids, thread_is_alive);
  std::vector<std::string> ended;
  if (!processes.empty()) ended.push_back("process " + join_words(processes, "or"));
  if (!threads.empty()) ended.push_back("thread " + join_words(threads, "or"));
  if (ended.empty()) return;
  const auto cause = fmt::format("no {} is running", join_words(ended, "or"));
  if (tasks.pids.empty() && tasks.tids.empty()) {
    throw Error(cause, threads.empty() ? "Check the id with ps." : "Check the id with ps -eL.");
  }
  notices.push_back(cause + "; going on with the others");
}

void check_cpus(const CpuList& cpus, std::vector<std::string>& notices) {
  const CpuList online = online_cpus();
  CpuList offline;
  std::ranges::set_difference(cpus, online, std::back_inserter(offline));
  if (offline.empty()) return;
  const auto cause = describe_offline(offline);
  if (offline.size() == cpus.size()) {
    throw Error(cause, fmt::format("Give -C some of {}.", format_cpu_list(online)));
  }
  notices.push_back(cause);
}

std::string left_out(const std::string& tasks) {
  return fmt::format("-p leaves out {}. Add --children to measure descendants too.", tasks);
}

std::string name_ids(const char* one, const char* many, const std::vector<pid_t>& ids) {
  return fmt::format("{} {}", ids.size() == 1 ? one : many, fmt::join(ids, ", "));
}

}  // namespace

std::vector<std::string> settle_tasks(TaskFilter& tasks) {
  if (tasks.all && (!tasks.pids.empty() || !tasks.tids.empty())) {
    throw usage_error("-a chooses everyone, and -p or -t only some", "Leave one of them out.");
  }
  std::vector<std::string> notices;
  settle_ids(tasks, notices);
  if (!tasks.cpus.empty()) check_cpus(tasks.cpus, notices);
  if (!tasks.command.empty()) find_executable(tasks.command.front());
  if (tasks.containers) {
    const bool may_wait = tasks.awaits_containers || !tasks.command.empty();
    std::ranges::move(tasks.containers->settle(may_wait), std::back_inserter(notices));
  }
  return notices;
}

std::vector<pid_t> whole_processes(const TaskFilter& tasks) {
  auto pids = tasks.pids;
  if (tasks.children) std::ranges::copy(descendants_of(tasks.pids), std::back_inserter(pids));
  return pids;
}

std::set<pid_t> chosen_processes(const TaskFilter& tasks) {
  const auto whole = whole_processes(tasks);
  std::set<pid_t> pids(whole.begin(), whole.end());
  for (const pid_t tid : tasks.tids) pids.insert(process_of(tid).value_or(tid));
  return pids;
}

LeftOutDescendants::LeftOutDescendants(const TaskFilter& tasks)
    : applies_(!tasks.pids.empty() && !tasks.children),
      present_(applies_ ? descendants_of(tasks.pids).size() : 0) {}

std::optional<std::string> LeftOutDescendants::notice_at_start() const {
  if (present_ == 0) return std::nullopt;
  return left_out(format_count(present_, "running descendant"));
}

std::optional<std::string> LeftOutDescendants::notice_at_end(uint64_t forks) const {
  if (!any(forks) || present_ > 0) return std::nullopt;
  return left_out(fmt::format("the {} that began during the run",
                              forks == 1 ? "child" : format_count(forks) + " children"));
}

std::string describe_tasks(const TaskFilter& tasks) {
  std::vector<std::string> chosen;
  if (tasks.follows_command()) chosen.push_back(tasks.command.front() + " and its descendants");
  if (!tasks.pids.empty()) chosen.push_back(name_ids("process", "processes", tasks.pids));
  if (tasks.follows_children())
    chosen.back() += tasks.pids.size() == 1 ? " with its descendants" : " with their descendants";
  if (!tasks.tids.empty()) chosen.push_back(name_ids("thread", "threads", tasks.tids));
  std::string text = chosen.empty() ? "every process" : join_words(chosen);
  if (!tasks.comms.empty()) text += " named " + join_words(tasks.comms, "or");
  if (!tasks.not_comms.empty()) text += " except " + join_words(tasks.not_comms);
  auto places = tasks.cgroups;
  if (tasks.containers) {
    // stat has their folders among its cgroups.
    for (const auto& cgroup : tasks.containers->cgroups()) std::erase(places, cgroup.folder);
    places.push_back(tasks.containers->describe());
  }
  if (!places.empty()) text += " in " + join_words(places, "or");
  if (!tasks.cpus.empty()) {
    text +=
        fmt::format(" on CPU{} {}", tasks.cpus.size() == 1 ? "" : "s", format_cpu_list(tasks.cpus));
  }
  return text;
}

}  // namespace readlat
