#pragma once

#include <optional>
#include <vector>

#include "model/latency/delays.h"

/// What kind of thing held calls up, and who was behind it.
namespace readlat::model {

enum class Holdup {
  /// A wait for a CPU that another task had, for one that was idle, or for a CPU quota.
  kCpuTaken,
  kCpuIdle,
  kCpuQuota,
  /// The call itself kept the CPU for long.
  kOnCpu,
  kFileLock,
  kProgramLock,
  kKernelLock,
  kReclaim,
  kDirtyPages,
  kDisk,
  /// A network file system's server, or a FUSE daemon.
  kFileServer,
  kFullPipe,
  kFullSocket,
  kFullTerminal,
  kConnecting,
  /// After vfork, a parent waits until its child calls exec.
  kChild,
  kOther,
};

Holdup holdup_of(const DelayCause& cause);

/// Whether a healthy program does this whenever it is busy: it works, or waits for its reader.
bool is_routine(Holdup holdup);

/// The delays of one kind that have one culprit, lock and peer.
struct Blame {
  Holdup holdup = Holdup::kOther;
  /// The one of them with the most time. It points into the Delays that were divided.
  const DelayCause* main = nullptr;
  /// The task that had the CPU or the lock, or that ended the wait. It has those ids that nearly
  /// all of the time has.
  std::optional<Waker> culprit;
  /// The file, if one has most of the time.
  std::optional<std::string> file;
  DelayTime time;
  /// Its part of the time of all causes, and the part that all blames of its kind have together.
  double share = 0;
  double kind_share = 0;
};

/// The kind with the most time comes first, and within a kind the blame with the most.
std::vector<Blame> divide_blame(const Delays& delays);

/// The process that lost nearly all of the time, if there is one.
std::optional<int64_t> main_victim(const Delays& delays);

}  // namespace readlat::model
