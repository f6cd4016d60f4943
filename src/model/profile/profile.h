#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/latency/report.h"
#include "model/run_info.h"

namespace readlat::model {

/// Stands at the outer end of a stack whose callers are not all known.
constexpr const char* kTruncatedFrame = "[truncated]";
/// Stands for code, or a file, that has no name.
constexpr const char* kUnknownFrame = "[unknown]";
/// Stands for the stacks that were not kept.
constexpr const char* kNoRoomFrame = "[no room]";

/// A function, or one line of it. All text is escaped.
struct Frame {
  /// The function's name, or a place such as "libfoo.so+0x1a2b" if it has none.
  std::string function;
  /// The program or library, "[kernel.kallsyms]", or a kernel module like "[ext4]".
  std::string file;
  bool kernel = false;
  /// Empty unless lines were asked for, and are known.
  std::string source;
  uint32_t line = 0;

  auto operator<=>(const Frame&) const = default;
};

/// "parse", or "parse (lexer.c:120)".
std::string frame_label(const Frame& frame);

/// What the samples of one row have in common.
struct Stack {
  std::string comm;
  /// A value for each of the profile's keys.
  std::vector<std::string> key;
  /// Indices of the profile's frames, from the leaf outwards.
  std::vector<uint32_t> frames;
  bool truncated = false;

  auto operator<=>(const Stack&) const = default;
};

struct Amount {
  uint64_t count = 0;
  /// The sum of the samples' periods.
  uint64_t weight = 0;

  Amount& operator+=(const Amount& other) {
    count += other.count;
    weight += other.weight;
    return *this;
  }
};

/// The lowest and the highest of some offsets.
struct Extent {
  uint64_t first = UINT64_MAX;
  uint64_t last = 0;

  bool empty() const { return first > last; }
  void add(const Extent& other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
};

struct StackRow {
  Stack stack;
  Amount amount;
  /// With the key "data": which part of it the samples touched. The offsets are from the start of a
  /// variable, section or file, and in other memory from the start of the row's cache line or page.
  Extent offsets;
};

/// The calls outside which samples were dropped.
struct During {
  std::vector<Target> targets;
  /// 0 for calls of any length.
  uint64_t slower_than_ns = 0;
};

/// What was sampled, and how.
struct Sampling {
  std::string event;
  /// The event that was asked for, if this machine lacks it.
  std::optional<std::string> substitute_for;
  /// The unit of a weight: "ns" for a clock, and otherwise empty.
  std::string unit;
  /// Nothing where the kernel varies the period to keep to the frequency.
  std::optional<uint64_t> period;
  std::optional<uint64_t> frequency;
  /// The precise_ip that the PMU's driver heeds; nothing for a software event.
  std::optional<unsigned> precision;
  std::string unwind;
  /// The kernel was not sampled, because the user lacked the privileges.
  bool user_only = false;
  std::optional<During> during;
};

/// Whether the event, or a target of `during`, stands in for another.
bool has_substitute(const Sampling& sampling);

/// "cpu-clock (substitute for cache-misses)", "page-faults during calls of 1.0ms or more to read".
std::string event_label(const Sampling& sampling);

/// What became of the samples that are in no row.
struct SampleLedger {
  /// Dropped on purpose, by a filter or a plug-in.
  uint64_t filtered = 0;
  /// Taken when the ring was full.
  uint64_t lost = 0;
  /// Lost records of mappings and names. Without them, frames may be unknown.
  uint64_t lost_records = 0;
  /// How often, and for how long, the kernel suspended the event because it came too fast.
  uint64_t throttles = 0;
  uint64_t throttled_ns = 0;
  /// Of a hardware event: how long it was wanted, and how long it had one of the processor's
  /// counters. Both are 0 for any other.
  uint64_t enabled_ns = 0;
  uint64_t running_ns = 0;

  // The rest is for Sampling::during.

  /// Samples in a call that had not returned at the end, and was not known to be slow.
  uint64_t undecided_running = 0;
  /// Samples from about the time of a call that was lost or skipped, or that had no thread.
  uint64_t undecided_unmatched = 0;
  /// Samples that found no room to wait until their calls ended.
  uint64_t undecided_no_room = 0;
  /// The calls that were entered, whatever their length.
  uint64_t calls = 0;
  uint64_t calls_lost = 0;
  /// Slow calls that ended faster than they could be read.
  uint64_t calls_skipped = 0;
  /// Returns with no entry, as of calls that began before the run. Their samples are `filtered`.
  uint64_t calls_unseen = 0;
  /// The kernel's own count of the probes that it skipped, where it keeps one.
  std::optional<uint64_t> probes_missed = 0;
  uint64_t unprobed_processes = 0;

  uint64_t undecided() const { return undecided_running + undecided_unmatched + undecided_no_room; }

  /// The part of the time in which the event had a counter.
  double share_running() const;
  /// Whether other events took the counter for so long that it matters.
  bool shared_counter() const { return share_running() < 0.99; }

  /// Throws if a sum overflows.
  void add(const SampleLedger& more);
};

struct Profile {
  RunInfo info;
  Sampling sampling;
  SampleLedger ledger;
  /// What tells rows apart besides their stacks and comms: "pid", "cgroup" ...
  std::vector<std::string> keys;
  std::vector<Frame> frames;
  std::vector<StackRow> rows;
  /// Only if the rows hold timed calls, and not samples. `ledger` then says nothing.
  std::optional<Ledger> ledger_of_calls;
  /// Only if the rows are the trees of --explain: which calls those are of. A row's weight is then
  /// a mean per call, its count is of samples, and it has no comm.
  std::optional<std::string> explained_calls;
};

/// The position of a key among the profile's.
std::optional<size_t> key_index(const Profile& profile, std::string_view name);

/// Joins equal frames and equal rows, drops unused frames, and puts the heaviest row first.
void normalize(Profile& profile);

Amount total_of(const Profile& profile);
/// All samples, whatever became of them.
uint64_t count_taken(const Profile& profile);
uint64_t count_truncated(const Profile& profile);

/// For formats that have room for one number: samples if they weigh the same, or else the weight.
inline uint64_t size_of(const Amount& amount, const Sampling& sampling) {
  return sampling.period ? amount.count : amount.weight;
}

struct FunctionTotal {
  /// One of the function's frames.
  const Frame* frame = nullptr;
  /// With the function as the leaf.
  Amount self;
  /// With the function anywhere in the stack, however often.
  Amount total;
};

/// By self weight, then by total weight.
std::vector<FunctionTotal> rank_functions(const Profile& profile);

/// One sample, for the formats that do not add them up.
struct SampleLine {
  struct Place {
    const Frame* frame;
    /// An offset in the file, or a kernel address.
    uint64_t position;
    /// From the start of the function, if that is known.
    std::optional<uint64_t> distance;
  };

  std::string comm;
  int32_t tid = 0;
  uint32_t cpu = 0;
  /// CLOCK_MONOTONIC.
  uint64_t time_ns = 0;
  uint64_t period = 0;
  std::vector<Place> places;
  bool truncated = false;
  /// Source lines were asked for.
  bool with_lines = false;
  /// With a key of data: the address, and its name with the offset.
  std::optional<uint64_t> address;
  std::string data;
};

}  // namespace readlat::model
