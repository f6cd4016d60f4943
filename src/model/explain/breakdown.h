#pragma once

#include <array>
#include <compare>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/latency/events.h"
#include "model/latency/histogram.h"

/// What --explain gathers. Nothing here knows yet where the tail begins.
namespace readlat::model {

/// What a thread can be doing during a call.
enum class Activity {
  kOnCpu,
  kRunqueue,
  /// An interruptible sleep, such as a wait for input or for a futex.
  kSleeping,
  /// An uninterruptible one, such as a wait for a disk or for a kernel mutex.
  kBlocked,
  kInterrupted,
};
constexpr size_t kActivities = 5;

/// A call's time in each Activity. The parts add up to its latency.
using Split = std::array<uint64_t, kActivities>;

inline uint64_t time_in(const Split& split, Activity activity) {
  return split.at(static_cast<size_t>(activity));
}

uint64_t total_of(const Split& split);

/// "on_cpu", "runqueue", "interruptible", "uninterruptible" or "irq".
const char* activity_name(Activity activity);

/// Who ended a sleep; or, for a wait for a CPU, who had that CPU. Data that arrives over TCP wakes
/// its reader from the NET_RX softirq, so such a wait has a peer, but no task as its waker.
struct Waker {
  /// "task", "interrupt", "softirq", "idle", "unknown", "go" for a goroutine that had no thread, or
  /// "quota" for a thread that its cgroup's CPU quota kept from running.
  std::string kind;
  /// A task's comm, or an interrupt's name such as "virtio0", "timer" or "NET_RX".
  std::string name;
  /// A task's, unless room ran short or it is outside readlat's PID namespace.
  std::optional<int64_t> pid;
  std::optional<int64_t> tid;
  /// The task that had the CPU runs under a real-time policy.
  bool realtime = false;

  auto operator<=>(const Waker&) const = default;
};

/// The thread that had a lock for the largest part of a wait, and its stack when it let go.
struct Holder {
  Waker task;
  std::vector<std::string> frames;
  size_t kernel_frames = 0;

  auto operator<=>(const Holder&) const = default;
};

struct Cgroup {
  std::string path;
  std::optional<std::string> container;

  auto operator<=>(const Cgroup&) const = default;
};

/// Where a thread was off the CPU.
struct Wait {
  /// kRunqueue, kSleeping or kBlocked.
  Activity activity = Activity::kSleeping;
  Waker waker;
  /// The stack, from the scheduler outwards. It is empty if there was no room to keep it.
  std::vector<std::string> frames;
  /// How many of the first frames are the kernel's.
  size_t kernel_frames = 0;
  /// A contended lock: a variable, an address, or the path of a locked file.
  std::optional<std::string> lock;
  std::optional<Holder> holder;
  /// The other end of the socket that the thread waited on.
  std::optional<std::string> peer;
  /// The cgroup whose quota ran out; that of a task that had the CPU, if it is not the thread's
  /// own; or the thread's own, while it reclaims memory or is throttled for its dirty pages.
  std::optional<Cgroup> cgroup;

  auto operator<=>(const Wait&) const = default;
};

/// Where the sampling timer found a thread on the CPU.
struct Sample {
  /// From the leaf outwards. In a system call or a kernel function there are only the kernel's.
  std::vector<std::string> frames;
  size_t kernel_frames = 0;
  /// The thread's own, while it reclaims memory.
  std::optional<Cgroup> cgroup;

  auto operator<=>(const Sample&) const = default;
};

/// One value that a call can have, such as "args.kind" and "KIND_SCAN". Both are escaped.
struct NamedValue {
  std::string name;
  std::string value;

  auto operator<=>(const NamedValue&) const = default;
};

/// Calls whose values were looked at. In a cell with many calls only some are, chosen at random.
struct Inspected {
  uint64_t seen = 0;
  /// How many calls those stand for. It is `seen` if none was passed over.
  uint64_t weight = 0;

  void merge(const Inspected& other);
};

/// --explain groups latencies in bands of this many buckets. A band starts at a multiple of it.
constexpr Bucket kBandBuckets = 2;

inline Bucket band_for(uint64_t ns) {
  return bucket_for(ns) / kBandBuckets * kBandBuckets;
}

/// A cell holds the calls that have the same band, the same main activity and the same file.
struct CellId {
  /// The band's first bucket.
  Bucket band = 0;
  /// The activity that took the most time in each of the calls.
  Activity cause = Activity::kOnCpu;
  /// As the keys `file` and `filetype` give them. Nothing if the call has no file, and `file` is
  /// also left out for calls under 16 us and when room runs short.
  std::optional<std::string> file;
  std::optional<std::string> filetype;
  /// The calls waited for what may be a lock. This keeps them apart from idle ones of that length.
  bool on_lock = false;

  auto operator<=>(const CellId&) const = default;
};

/// Sums over a cell's calls.
struct Cell {
  uint64_t count = 0;
  Split ns{};
  uint64_t page_faults = 0;
  uint64_t context_switches = 0;
  /// The bytes asked for, where the target has a size.
  std::optional<uint64_t> bytes_asked;
  EventCounts counters;
  /// The time in each wait. Those that found no room are missing, so these may not add up to `ns`.
  std::map<Wait, uint64_t> waits;
  /// The number of samples at each place.
  std::map<Sample, uint64_t> samples;
  Inspected inspected;
  /// Those of `inspected` that had each value. Rare values may be missing.
  std::map<NamedValue, Inspected> values;

  /// A figure that only one of the two cells has measured has no value afterwards.
  void merge(const Cell& other);
};

struct Breakdown {
  std::map<CellId, Cell> cells;
  /// Calls that are in the histogram, but found no room here.
  uint64_t unexplained = 0;

  void merge(const Breakdown& other);
};

}  // namespace readlat::model
