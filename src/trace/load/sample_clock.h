#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/cpus.h"
#include "base/fd.h"
#include "trace/load/engine.h"

namespace readlat::trace {

/// For --explain: runs the program of measure/samples.bpf.h on a timer on each CPU. It also keeps
/// the current thread, which reads the samples, from preempting others whenever it is woken.
class SampleClock {
 public:
  /// CPUs that are set apart for undisturbed work get a timer only if they are among `chosen`.
  SampleClock(const Engine& engine, const CpuList& chosen);

  /// A notice, if there will be no samples. The run can do without them.
  const std::optional<std::string>& obstacle() const { return obstacle_; }

 private:
  std::vector<Fd> timers_;
  std::optional<std::string> obstacle_;
};

}  // namespace readlat::trace
