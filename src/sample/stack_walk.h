#pragma once

#include <vector>

#include "sample/frames.h"
#include "sample/records.h"

namespace readlat::sample {

struct WalkedStack {
  /// From the leaf outwards: the kernel's frames, and then the user's.
  std::vector<Place> places;
  bool truncated = false;
};

/// Where the sample's own ip is.
Place leaf_of(const RawSample& sample, const symbols::AddressSpace& space);

/// Unwinds the stack. If the stack dates from the interrupt, the event's ip is put on top of it.
WalkedStack walk_stack(const RawSample& sample, const symbols::AddressSpace& space,
                       const Frames& frames, Moments moments);

}  // namespace readlat::sample
