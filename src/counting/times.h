#pragma once

#include <optional>
#include <vector>

#include "counting/rows.h"

namespace readlat::counting {

/// perf's duration_time, user_time and system_time. They come from the clock and from the kernel's
/// accounting of CPU time, and each has one row whatever the rows are split by.
///
/// A command's CPU time is known only when it has ended, and includes the children that it waited
/// for. That of a process or of whole CPUs comes from /proc, and so moves in steps of 10 ms.
class Times {
 public:
  /// `plan` and `tasks` must outlive this. The times are measured from its construction.
  Times(const Plan& plan, const TaskFilter& tasks, std::optional<pid_t> command);

  /// A sample for each of the plan's times, `seconds` into the run.
  std::vector<Sample> read(double seconds) const;

  struct CpuTime {
    uint64_t user_ns = 0;
    uint64_t system_ns = 0;
    /// Why it is not known; null if it is.
    const char* obstacle = nullptr;

    void add(const CpuTime& more);
  };

 private:
  /// On all CPUs if `cpus` is empty.
  CpuTime cpu_time(const CpuList& cpus) const;

  const Plan& plan_;
  const TaskFilter& tasks_;
  std::optional<pid_t> command_;
  /// For each of the plan's events.
  std::vector<CpuTime> at_start_;
};

}  // namespace readlat::counting
