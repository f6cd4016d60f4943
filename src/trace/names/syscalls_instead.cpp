// Why a program that calls a function of the C library does not make the system call of that name.

#include "base/strings.h"
#include "trace/names/syscall_table.h"

namespace readlat::trace {
namespace {

struct Replacement {
  std::string_view calls;
  /// The likeliest first.
  std::string_view instead;
};

constexpr Replacement kReplacements[] = {
    {"open creat openat2", "openat"},
    {"openat", "open"},  // musl
    {"stat lstat fstat", "newfstatat statx"},
    {"newfstatat", "statx fstat stat"},
    {"statx", "newfstatat"},
    {"access", "faccessat faccessat2"},
    {"faccessat", "faccessat2 access"},
    {"fork vfork", "clone clone3"},
    {"clone", "clone3 vfork"},
    {"clone3", "clone"},
    {"exit", "exit_group"},
    {"select", "pselect6"},
    {"poll pause", "ppoll"},
    {"nanosleep", "clock_nanosleep"},
    {"clock_nanosleep", "nanosleep"},  // Go and musl
    {"alarm", "setitimer"},
    {"time gettimeofday", "clock_gettime"},
    {"settimeofday", "clock_settime"},
    {"adjtimex", "clock_adjtime"},
    {"epoll_wait", "epoll_pwait epoll_pwait2"},
    {"epoll_pwait", "epoll_wait epoll_pwait2"},
    {"epoll_create", "epoll_create1"},
    {"eventfd", "eventfd2"},
    {"signalfd", "signalfd4"},
    {"inotify_init", "inotify_init1"},
    {"pipe", "pipe2"},
    {"dup2", "dup3"},
    {"accept", "accept4"},
    {"accept4", "accept"},
    {"getdents", "getdents64"},
    {"getrlimit setrlimit", "prlimit64"},
    {"getpgrp", "getpgid"},
    {"tkill", "tgkill"},
    {"semop", "semtimedop"},
    {"mkdir", "mkdirat"},
    {"mknod", "mknodat"},
    {"rmdir unlink", "unlinkat"},
    {"unlinkat", "unlink"},
    {"rename renameat", "renameat renameat2 rename"},
    {"link", "linkat"},
    {"symlink", "symlinkat"},
    {"readlink", "readlinkat"},
    {"chmod", "fchmodat"},
    {"chown lchown", "fchownat"},
    {"utime utimes futimesat", "utimensat"},
    {"fsync", "fdatasync"},
    {"fdatasync", "fsync"},
};

}  // namespace

std::vector<std::string> calls_used_instead(const std::string& name) {
  std::vector<std::string> found;
  for (const auto& [calls, instead] : kReplacements) {
    if (!is_one_of(name, calls)) continue;
    for (const auto other : split(instead, ' ')) {
      const auto call = syscall_table().find(std::string(other));
      if (other != name && call != syscall_table().end() && call->second[ABI_NATIVE])
        found.push_back(call->first);
    }
  }
  return found;
}

bool is_served_by_vdso(const std::string& name) {
#if defined(__x86_64__)
  if (is_one_of(name, "time getcpu")) return true;
#endif
  return is_one_of(name, "clock_gettime clock_getres gettimeofday");
}

}  // namespace readlat::trace
