#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/fd.h"
#include "events/event.h"
#include "model/counters/report.h"

namespace readlat::events {

/// The other arguments of perf_event_open.
struct Where {
  /// One thread: 0 is the caller, and -1 every task on `cpu`.
  pid_t tid = 0;
  int cpu = -1;
  /// The descriptor of the group's leader.
  int leader = -1;
  /// A descriptor of a cgroup's folder, instead of `tid`. It needs a `cpu`.
  int cgroup = -1;

  bool whole_cpu() const { return tid == -1 || cgroup >= 0; }
};

struct Opened {
  Fd fd;
  /// The errno, if there is no descriptor.
  int error = 0;
  /// The kernel allowed only user mode to be measured. Say so: see user_only_notice().
  bool user_only = false;
};

/// perf_event_open, close-on-exec. An event with neither :u nor :k is opened for user mode alone
/// where nothing more is allowed.
Opened open_event(perf_event_attr attr, const Where& where);

/// open_event(), or a fake that a test supplies.
using Opener = std::function<Opened(const perf_event_attr&, const Where&)>;

/// Whether this errno says that the machine lacks the event, or cannot use it in this way.
bool is_unsupported(int error);

bool is_denied(int error);

/// Why an event failed with such an errno. It names no event, so that several can share it.
Error explain_unsupported(const perf_event_attr& attr, int error);

/// Why `name` did not open, and what to do about it.
Error explain_refusal(const std::string& name, const perf_event_attr& attr, const Where& where,
                      int error);

/// The text of the notice for Opened::user_only.
std::string user_only_notice();

/// The read_format that read_counter() expects.
constexpr uint64_t kCountAndTimes = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

/// Nothing for a pinned event that found no free counter, and that the kernel has switched off.
std::optional<model::Reading> read_counter(const Fd& event);

/// Whether the event's task, or any that inherited it, is alive. The event needs a ring buffer.
bool has_tasks(const Fd& event);

}  // namespace readlat::events
