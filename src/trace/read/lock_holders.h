#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <vector>

#include "model/explain/breakdown.h"
#include "trace/read/file_locks.h"
#include "trace/read/thread_files.h"

namespace readlat::trace {

/// Finds who holds the locks that threads are waiting for now. Reading /proc/locks stops all file
/// locking on the machine for a moment, so one of these reads it once at most, and only for a
/// thread that waits for a file lock. Make a new one for each batch of newly stuck calls.
class LockHolders {
 public:
  /// The holder of the thread's file lock, glibc mutex or priority-inheriting futex. Nothing for
  /// any other wait, and where the holder is hidden or in doubt. It has no frames, and that of a
  /// file lock has no tid.
  std::optional<model::Holder> find(pid_t pid, pid_t tid);

 private:
  /// A lock, and a process that has the descriptor to which it belongs.
  struct KeptLock {
    FileLock lock;
    pid_t pid = 0;
    int fd = 0;
  };

  static std::vector<KeptLock> locks_kept_by(pid_t pid);

  std::optional<pid_t> holder_of_file(ThreadId waiter, int fd, FileLock::Kind kind);
  std::optional<pid_t> keeper_of(const FileLock& held, pid_t waiter, int waiters_fd);
  std::optional<LockedFile> file_of(ThreadId thread, int fd);
  std::optional<pid_t> owner_of_futex(ThreadId waiter, const BlockedCall& call);
  std::optional<pid_t> thread_known_as(ThreadId sibling, pid_t inner_tid);

  std::optional<std::vector<FileLock>> listed_;
  /// Those of every process. They are read only for a lock whose taker does not keep it.
  std::optional<std::vector<KeptLock>> kept_;
  /// By the id of a mount.
  std::map<uint64_t, dev_t> devices_;
  /// For each process in another PID namespace: its threads, by the ids that they have there.
  std::map<pid_t, std::map<pid_t, pid_t>> inner_tids_;
};

}  // namespace readlat::trace
