#pragma once

#include <cstddef>
#include <vector>

#include "trace/sources/plan.h"

namespace readlat::trace {

/// One of the tracer's maps, such as &Maps::rows; see sources/skeleton.h.
struct Maps;
using Map = bpf_map* Maps::*;

struct MapSize {
  Map map;
  size_t entries;
  /// With a hash table's own overhead.
  size_t entry_bytes;
  /// The kernel takes the memory for each entry only when that is made.
  bool lazy = false;
};

/// The programs' settings, and the sizes of the maps that go with them.
struct Layout {
  struct settings settings;
  size_t slot_size;
  /// The start of a row_key that the run uses.
  size_t key_size;
  size_t rows;
  std::vector<MapSize> maps;

  size_t kernel_bytes() const;
};

Layout make_layout(const Request& request, const Plan& plan, size_t possible_cpus);

inline bool sends_events(const Plan& plan) {
  return plan.has(EXPLAIN) || plan.has_delays() || plan.has(SLOW_CALLS) || plan.has(CALL_STACKS) ||
         plan.has_slots_of_processes();
}

}  // namespace readlat::trace
