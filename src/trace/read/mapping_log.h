#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/fd.h"
#include "symbols/mapping.h"

namespace readlat::trace {

/// Knows which code a process had mapped, even if it has ended or executed another program since.
/// The kernel writes each fork, exec and mapping to a perf ring, over the oldest.
class MappingLog {
 public:
  /// Follows a process and its descendants, or with -1 every process. Without the privileges for
  /// that, only /proc is left.
  void follow(pid_t pid);

  /// Keeps what the process has mapped now, for when /proc no longer tells.
  void remember(pid_t pid);

  /// Takes in what the kernel has written.
  void update();

  /// Whether the process is known to have mapped code after the first time, up to the second.
  bool maps_between(pid_t pid, uint64_t from_ns, uint64_t to_ns) const;

  /// In the order in which they were made. `time_ns` is CLOCK_MONOTONIC.
  std::vector<symbols::Mapping> mappings_at(pid_t pid, uint64_t time_ns);

 private:
  struct Change {
    enum class Kind { kMapping, kFork, kExec } kind;
    pid_t parent = 0;
    symbols::Mapping mapping;
  };

  struct Ring {
    Fd event;
    std::shared_ptr<char> pages;
    uint64_t head = 0;
  };

  void read_ring(Ring& ring);
  void add_record(std::string_view record);
  bool executes_after(pid_t pid, uint64_t time_ns) const;

  std::vector<Ring> rings_;
  /// By process and time.
  std::multimap<std::pair<pid_t, uint64_t>, Change> changes_;
  std::map<pid_t, std::vector<symbols::Mapping>> remembered_;
};

}  // namespace readlat::trace
