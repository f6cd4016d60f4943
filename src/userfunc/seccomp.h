#pragma once

#include <sys/types.h>

/// From Linux 6.11 on x86-64, the return probe's trampoline makes a system call, uretprobe. At
/// first, seccomp filters applied to it, and one that does not know it kills the process.
namespace readlat::userfunc {

/// Whether the running kernel is of that kind. The first call finds out in a child process.
bool seccomp_filters_trampoline();

/// Whether any thread of the process has a filter now.
bool is_under_seccomp(pid_t pid);

}  // namespace readlat::userfunc
