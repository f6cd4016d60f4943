#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <csignal>

#include "base/fd.h"

namespace readlat {

/// What readlat inherited and then changed for its own use. A command gets it back.
struct Inherited {
  sigset_t blocked_signals;
  sigset_t ignored_signals;
  rlimit open_files;
};

/// Makes a failed write an error instead of a signal, lets children be waited for, and raises the
/// soft limit of open files to the hard one. Call it once, first.
Inherited prepare_process();

/// Undoes prepare_process(), and any blocking of signals since. Safe between fork and exec.
void restore_process(const Inherited& inherited);

/// A descriptor that becomes readable when the process ends; none, with errno set, on failure.
Fd open_pidfd(pid_t pid);

/// False for a thread that has ended, even if it is not yet reaped.
bool thread_is_alive(pid_t tid);

/// A thread of the process that is alive: its first one if that is, and `pid` if none is. Once
/// the first has ended, only /proc/TID of another shows the process's files and memory.
pid_t live_thread(pid_t pid);

/// Whether this process holds the capability, which is one of the CAP_ constants.
bool has_capability(int capability);

}  // namespace readlat
