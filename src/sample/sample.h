#pragma once

#include <vector>

#include "model/profile/profile.h"
#include "sample/frames.h"

namespace readlat::sample {

/// A sample that has passed the filters and been unwound. It needs neither its ring nor its
/// process any more, so it can be held for any time.
struct Sample {
  pid_t tid = 0;
  uint32_t cpu = 0;
  /// CLOCK_MONOTONIC.
  uint64_t time_ns = 0;
  uint64_t period = 0;
  model::Stack stack;
  /// With a key of data.
  std::optional<uint64_t> address;
  model::Extent offsets;
  /// One for each of the stack's frames, if samples are shown one by one.
  std::vector<Place> places;
};

}  // namespace readlat::sample
