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

/// Who ended a sleep; or, for a wait for a CPU, who had that CPU.
struct Waker {
  /// "task", "interrupt", "softirq", "idle", "unknown", or "go" for a goroutine that had no thread.
  std::string kind;
  /// A task's comm, or an interrupt's name such as "virtio0", "timer" or "NET_RX".
  std::string name;

  auto operator<=>(const Waker&) const = default;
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

  auto operator<=>(const Wait&) const = default;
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
  /// The time in each wait. A call keeps only its longest few, so these may not add up to `ns`.
  std::map<Wait, uint64_t> waits;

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
