#include "base/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "base/file.h"
#include "base/strings.h"

namespace readlat {
namespace {

constexpr std::array kChangedSignals{SIGPIPE, SIGXFSZ, SIGCHLD};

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
  getrlimit(RLIMIT_NOFILE, &inherited.open_files);
  const rlimit raised{inherited.open_files.rlim_max, inherited.open_files.rlim_max};
  setrlimit(RLIMIT_NOFILE, &raised);
  return inherited;
}

void restore_process(const Inherited& inherited) {
  for (const int number : kChangedSignals) {
    std::signal(number, sigismember(&inherited.ignored_signals, number) ? SIG_IGN : SIG_DFL);
  }
  setrlimit(RLIMIT_NOFILE, &inherited.open_files);
  sigprocmask(SIG_SETMASK, &inherited.blocked_signals, nullptr);
}

Fd open_pidfd(pid_t pid) {
  return Fd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
}

bool thread_is_alive(pid_t tid) {
  if (sched_getscheduler(tid) < 0 && errno == ESRCH) return false;
  const auto stat = try_read_file(fmt::format("/proc/{}/stat", tid));
  // The state follows the name, which may itself hold ") ".
  return !stat || stat->compare(stat->rfind(')') + 1, 2, " Z") != 0;
}

pid_t live_thread(pid_t pid) {
  if (thread_is_alive(pid)) return pid;
  std::error_code gone;
  for (const auto& entry :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/task", pid), gone)) {
    const auto tid =
        static_cast<pid_t>(to_unsigned(entry.path().filename().native()).value_or(pid));
    if (thread_is_alive(tid)) return tid;
  }
  return pid;
}

bool has_capability(int capability) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (syscall(SYS_capget, &header, sets.data()) != 0) return false;
  return (sets.at(CAP_TO_INDEX(capability)).effective & CAP_TO_MASK(capability)) != 0;
}

}  // namespace readlat
