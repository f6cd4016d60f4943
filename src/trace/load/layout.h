#pragma once

#include <cstddef>
#include <vector>

#include "trace/sources/plan.h"

namespace readlat::trace {

struct MapSize {
  const char* name;
  size_t entries;
  /// With a hash table's own overhead.
  size_t entry_bytes;
};

/// The programs' settings, and the sizes of the maps that go with them.
struct Layout {
  struct settings settings;
  size_t slot_size;
  size_t rows;
  std::vector<MapSize> maps;
  /// No row needs a path for good, so new files take the place of old ones.
  bool recycles_paths;

  bool sends_events() const { return settings.explain != 0 || settings.slower_than_ns != 0; }
  size_t kernel_bytes() const;
};

Layout make_layout(const Request& request, const Plan& plan, size_t possible_cpus);

}  // namespace readlat::trace
