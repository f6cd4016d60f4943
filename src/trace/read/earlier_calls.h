#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/latency/report.h"
#include "trace/read/thread_files.h"
#include "trace/sources/plan.h"

namespace readlat::trace {

class EarlierThreads;
class EarlierWaits;

struct EarlierCall {
  /// It has all that a stuck call has, but for `key`.
  model::Call call;
  /// For that key: the id of the thread's cgroup, or 0 without cgroup v2, and its last CPU.
  uint64_t cgroup = 0;
  int cpu = 0;
};

/// The calls that were held up already when the run began, so that no probe has seen them enter.
/// They are found in /proc, and each is followed until it returns; a page fault, until its thread
/// wakes.
class EarlierCalls {
 public:
  /// Looks at every chosen thread, once. Lost time counts from this moment. It finds none for a
  /// command, nor with --where or a filter on files, which only the probes can apply.
  EarlierCalls(const Request& request, const Plan& plan);

  /// Forgets a thread. A call that began between the start of the probes and the constructor's look
  /// is known to both, so give this each thread that the probes have in a call right afterwards.
  void leave_out(pid_t tid);

  /// The probes have seen the return of a thread's system call, and not its entry.
  void note_return(pid_t tid, uint64_t time_ns);

  bool empty() const { return waiters_.empty(); }

  /// Those that are waiting now. `now_ns` is on the monotonic clock.
  std::vector<EarlierCall> still_waiting(uint64_t now_ns);

  /// Those that have ended since the last call. If no return was seen, as they were last given.
  std::vector<EarlierCall> take_ended();

  /// For the user, if /proc has kept some threads' calls from us.
  std::optional<std::string> notice() const;

 private:
  struct Waiter {
    ThreadId thread;
    /// The thread is in the same sleep for as long as these stay the same.
    uint64_t start_ticks = 0;
    uint64_t switches = 0;
    /// The file "syscall"; empty in a page fault.
    std::string syscall;
    EarlierCall found;
  };

  void look_at(ThreadId thread, const Plan& plan, EarlierThreads& threads, EarlierWaits& waits);

  uint64_t start_ns_;
  std::vector<Waiter> waiters_;
  std::vector<EarlierCall> ended_;
  uint64_t hidden_ = 0;
};

}  // namespace readlat::trace
