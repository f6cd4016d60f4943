#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include "trace/read/snapshot.h"

namespace readlat::trace {

/// Names the delays that the programs have drawn, and adds them up for each row. Its memory, and
/// that of the tables behind it, stays flat however long the run.
class DelayReader {
 public:
  struct Named {
    model::Wait wait;
    /// Its stack shows that it is idle, though the programs took it for a delay.
    bool is_idle = false;
    /// Only the value in its futex suggests a lock.
    bool is_doubtful = false;
  };

  /// All have to outlive this.
  DelayReader(const LoadedRun& run, Waits& waits, Stacks& stacks, Cgroups& cgroups);

  void add(const delay_event& event);

  void add(const return_event& event) { returns_.push_back(event); }
  std::vector<return_event> take_returns() { return std::exchange(returns_, {}); }

  /// Call it after each batch of events.
  void end_batch(uint64_t now_ns);

  /// Moves the causes so far into the rows of `report`, and takes what was idle off their lost
  /// time.
  void move_into(const RowIds& ids, model::LatencyReport& report);

  /// The answer lasts until the next end_batch().
  const Named& name(const off_cpu& wait);

 private:
  struct Gathered {
    model::Delays delays;
    model::Delays idle;
  };

  void ease_draws(uint64_t now_ns);
  void renew_kernel_tables();

  LoadedRun run_;
  Waits& waits_;
  Stacks& stacks_;
  Cgroups& cgroups_;
  /// By the kernel's row.
  std::map<size_t, Gathered> gathered_;
  /// By the bytes of an off_cpu.
  std::unordered_map<std::string, Named> names_;
  std::vector<return_event> returns_;
  uint64_t eased_ns_ = 0;
};

}  // namespace readlat::trace
