#pragma once

#include <map>

#include "trace/read/snapshot.h"

namespace readlat::trace {

/// For a trace that goes on for good: once the keys have filled their room, this gives back the
/// rows that have fallen idle.
///
/// It takes two steps, because the programs may be running. First nothing leads to a row any more.
/// If at a later step that still holds, and the row has had no call, it is cleared and freed. A key
/// that comes back gets a new row, with another RowId::since_us. The calls of a freed row move to
/// no other row, so no counter jumps.
class Retirement {
 public:
  /// It starts when there are `full_keys`.
  Retirement(Duration idle, unsigned full_keys) : idle_ns_(idle.count()), full_keys_(full_keys) {}

  /// Call it with each snapshot. The rows that it frees are missing from the next.
  void step(const LoadedRun& run, const model::LatencyReport& report, uint64_t now_ns, RowIds& ids);

  /// The calls that were in those rows.
  uint64_t calls() const { return calls_; }

 private:
  struct Watch {
    uint64_t count = 0;
    uint64_t changed_ns = 0;
    std::optional<uint64_t> unlinked_ns;
  };

  uint64_t idle_ns_;
  unsigned full_keys_;
  uint64_t calls_ = 0;
  std::map<model::RowId, Watch> watches_;
};

}  // namespace readlat::trace
