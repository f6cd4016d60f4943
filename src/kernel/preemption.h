#pragma once

#include <string>

namespace readlat::kernel {

/// What shows a kernel's preemption mode. A text that cannot be read is empty.
struct PreemptionSigns {
  /// As uname -v prints it.
  std::string version;
  /// sched/preempt in debugfs, which lockdown keeps even from root.
  std::string modes;
  /// The kernel's messages, of which the oldest may be gone.
  std::string log;
  std::string config;
  std::string command_line;
};

/// Whether a task can be preempted anywhere in the kernel, be it at once or lazily. A mode that
/// nothing shows counts as preemptible, since that guess loses no calls.
bool is_preemptible(const PreemptionSigns& signs);

/// The same for the running kernel.
bool is_preemptible();

}  // namespace readlat::kernel
