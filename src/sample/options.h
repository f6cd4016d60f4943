#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/duration.h"
#include "base/task_filter.h"
#include "events/event.h"
#include "kernel/object.h"
#include "userfunc/resolve.h"

namespace readlat::sample {

enum class Unwind { kAuto, kFramePointers, kDwarf };
inline constexpr std::array kUnwindNames{"auto", "fp", "dwarf"};

enum class Key { kComm, kPid, kTid, kCpu, kCgroup, kContainer, kPod, kData, kPage, kCacheLine };
inline constexpr std::array kKeyNames{"comm",      "pid", "tid",  "cpu",  "cgroup",
                                      "container", "pod", "data", "page", "cacheline"};

inline constexpr std::string_view kSyscallPrefix = "syscall:";

/// What the user asked for.
struct Options {
  std::string event = "cache-misses";
  std::vector<std::string> counterinfo;
  std::optional<uint64_t> period;
  std::optional<uint64_t> frequency;
  /// As often as the kernel allows.
  bool max_frequency = false;
  bool strict = false;

  TaskFilter tasks;
  kernel::LoadOptions load;

  Unwind unwind = Unwind::kAuto;
  /// How much of the user stack each sample copies. With 0 it takes no registers either.
  std::optional<uint32_t> stack_bytes;
  /// The size of each CPU's ring buffer.
  std::optional<uint64_t> ring_bytes;
  bool lines = false;
  std::vector<Key> keys;

  std::vector<std::string> symbols;
  std::vector<std::string> files;
  std::string plugin;
  std::vector<std::string> plugin_arguments;

  /// Only inside calls to these: kernel functions, "syscall:NAME" or "FILE:SYMBOL".
  std::vector<std::string> during;
  std::optional<Duration> slower_than;
  /// These two are as in trace::Request. A uretprobe would hide the function's callers.
  userfunc::Returns returns = userfunc::Returns::kInstructions;
  bool everywhere = false;

  bool by(Key key) const { return std::ranges::count(keys, key) != 0; }
  bool by_container() const { return by(Key::kContainer) || by(Key::kPod); }
  /// Whether a key needs each sample's cgroup.
  bool by_cgroup() const { return by(Key::kCgroup) || by_container(); }
  bool by_address() const { return by(Key::kData) || by(Key::kPage) || by(Key::kCacheLine); }

  /// Adds a key once.
  void add_key(Key key);
  /// Adds the keys that page and cacheline are reported with.
  void complete_keys();

  /// Takes perf's "fp", "dwarf" or "dwarf,8192". Throws usage errors.
  void set_call_graph(std::string_view text);
  void set_stack_bytes(uint64_t bytes);

  /// As in perf, an event's own terms win over the options.
  void apply(const events::SampleTerms& terms);
};

}  // namespace readlat::sample
