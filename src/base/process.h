#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <csignal>
#include <optional>
#include <vector>

#include "base/fd.h"

namespace readlat {

/// What readlat inherited and then changed for its own use. A command gets it back.
struct Inherited {
  sigset_t blocked_signals;
  sigset_t ignored_signals;
  rlimit open_files;
  rlimit locked_memory;
};

/// Makes a failed write an error instead of a signal, lets children be waited for, and raises the
/// soft limits of open files and locked memory to the hard ones. Call it once, first.
Inherited prepare_process();

/// Undoes prepare_process(), and any blocking of signals since. Safe between fork and exec.
void restore_process(const Inherited& inherited);

/// A descriptor that becomes readable when the process ends; none, with errno set, on failure.
Fd open_pidfd(pid_t pid);

/// The threads that a process has now; none if it has ended.
std::vector<pid_t> threads_of(pid_t pid);

/// False for a thread that has ended, even if it is not yet reaped.
bool thread_is_alive(pid_t tid);

/// Whether the thread has begun to exit, or has ended.
bool thread_is_exiting(pid_t tid);

/// A thread of the process that is alive: its first one if that is, and `pid` if none is. Once
/// the first has ended, only /proc/TID of another shows the process's files and memory.
pid_t live_thread(pid_t pid);

/// The process to which a thread belongs. Nothing if the thread has ended.
std::optional<pid_t> process_of(pid_t tid);

/// False once the last thread has ended, even if the process is not yet reaped.
bool process_is_alive(pid_t pid);

/// Every process in /proc.
std::vector<pid_t> list_processes();

/// The living descendants of `roots` that are not among them, each after its parent. This process
/// and its own descendants are left out.
std::vector<pid_t> descendants_of(const std::vector<pid_t>& roots);

/// Whether this process holds the capability, which is one of the CAP_ constants.
bool has_capability(int capability);

}  // namespace readlat
