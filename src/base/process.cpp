#include "base/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <map>
#include <set>

#include "base/file.h"
#include "base/strings.h"

namespace readlat {
namespace {

constexpr std::array kChangedSignals{SIGPIPE, SIGXFSZ, SIGCHLD};

/// Returns the limit as it was.
rlimit raise_limit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  setrlimit(resource, &raised);
  return limit;
}

std::vector<pid_t> ids_in(const std::string& folder) {
  std::vector<pid_t> ids;
  std::error_code gone;
  for (std::filesystem::directory_iterator at(folder, gone), end; at != end; at.increment(gone)) {
    if (const auto id = to_unsigned(at->path().filename().native()))
      ids.push_back(static_cast<pid_t>(*id));
  }
  return ids;
}

/// A number in /proc/PID/stat, by its place after the name.
std::optional<uint64_t> stat_field(pid_t pid, size_t place) {
  const auto stat = try_read_file(fmt::format("/proc/{}/stat", pid)).value_or("");
  // "PID (NAME) STATE PARENT ...", where the name may hold anything.
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
  return place < fields.size() ? to_unsigned(fields[place]) : std::nullopt;
}

std::optional<pid_t> parent_of(pid_t pid) {
  return stat_field(pid, 2);
}

}  // namespace

Inherited prepare_process() {
  // A closed standard stream must not become some file of ours. The command finds it closed still.
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
  Inherited inherited{};
  sigprocmask(SIG_SETMASK, nullptr, &inherited.blocked_signals);
  sigemptyset(&inherited.ignored_signals);
  for (const int number : kChangedSignals) {
    if (std::signal(number, number == SIGCHLD ? SIG_DFL : SIG_IGN) == SIG_IGN) {
      sigaddset(&inherited.ignored_signals, number);
    }
  }
  inherited.open_files = raise_limit(RLIMIT_NOFILE);
  inherited.locked_memory = raise_limit(RLIMIT_MEMLOCK);
  return inherited;
}

void restore_process(const Inherited& inherited) {
  for (const int number : kChangedSignals) {
    std::signal(number, sigismember(&inherited.ignored_signals, number) ? SIG_IGN : SIG_DFL);
  }
  setrlimit(RLIMIT_NOFILE, &inherited.open_files);
  setrlimit(RLIMIT_MEMLOCK, &inherited.locked_memory);
  sigprocmask(SIG_SETMASK, &inherited.blocked_signals, nullptr);
}

Fd open_pidfd(pid_t pid) {
  return Fd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
}

std::vector<pid_t> threads_of(pid_t pid) {
  return ids_in(fmt::format("/proc/{}/task", pid));
}

bool thread_is_alive(pid_t tid) {
  if (sched_getscheduler(tid) < 0 && errno == ESRCH) return false;
  const auto stat = try_read_file(fmt::format("/proc/{}/stat", tid));
  // The state follows the name, which may itself hold ") ".
  return !stat || stat->compare(stat->rfind(')') + 1, 2, " Z") != 0;
}

bool thread_is_exiting(pid_t tid) {
  constexpr uint64_t kExiting = 4;  // PF_EXITING
  constexpr size_t kFlags = 7;
  return (stat_field(tid, kFlags).value_or(kExiting) & kExiting) != 0;
}

pid_t live_thread(pid_t pid) {
  if (thread_is_alive(pid)) return pid;
  for (const pid_t tid : threads_of(pid)) {
    if (thread_is_alive(tid)) return tid;
  }
  return pid;
}

std::optional<pid_t> process_of(pid_t tid) {
  const auto status = try_read_file(fmt::format("/proc/{}/status", tid)).value_or("");
  for (const auto line : split(status, '\n')) {
    if (line.starts_with("Tgid:")) return to_unsigned(split(line, '\t').back());
  }
  return std::nullopt;
}

bool process_is_alive(pid_t pid) {
  return thread_is_alive(live_thread(pid));
}

std::vector<pid_t> list_processes() {
  return ids_in("/proc");
}

std::vector<pid_t> descendants_of(const std::vector<pid_t>& roots) {
  if (roots.empty()) return {};
  std::multimap<pid_t, pid_t> children;
  for (const pid_t pid : list_processes()) {
    if (const auto parent = parent_of(pid)) children.emplace(*parent, pid);
  }
  std::set<pid_t> seen(roots.begin(), roots.end());
  seen.insert(getpid());
  auto family = roots;
  for (size_t i = 0; i < family.size(); ++i) {
    for (auto [at, end] = children.equal_range(family[i]); at != end; ++at) {
      if (seen.insert(at->second).second && process_is_alive(at->second))
        family.push_back(at->second);
    }
  }
  return {family.begin() + std::ssize(roots), family.end()};
}

bool has_capability(int capability) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (syscall(SYS_capget, &header, sets.data()) != 0) return false;
  return (sets.at(CAP_TO_INDEX(capability)).effective & CAP_TO_MASK(capability)) != 0;
}

}  // namespace readlat
