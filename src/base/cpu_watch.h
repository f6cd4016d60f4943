#pragma once

#include <sys/types.h>

#include <map>

#include "base/cpus.h"
#include "base/fd.h"

namespace readlat {

/// Notices the CPUs that come online. When a CPU goes offline, the kernel switches off the events
/// that watch all of it, and they stay off when it is back.
class CpuWatch {
 public:
  CpuWatch();

  /// Readable when the kernel announces a change to a device. It announces none when it wakes from
  /// suspend, or to a rootless container, so also ask for arrivals at the end of a run.
  int fd() const { return socket_.get(); }

  /// Reads what fd() has, and says whether a CPU was announced.
  bool take_announcements();

  /// The CPUs that have come online since the last call, or gone offline and come back.
  CpuList take_arrivals();

 private:
  Fd socket_;
  std::map<int, ino_t> topology_inodes_;
};

/// The warning for an arrival. `resumed`: readlat measures there from now on. `measured` is
/// "counted" or "sampled".
std::string describe_arrival(int cpu, bool resumed, std::string_view measured);

}  // namespace readlat
