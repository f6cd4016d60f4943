#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/run_info.h"

namespace readlat::model {

/// An event's encoding for one PMU. Its strings are escaped.
struct EventRow {
  enum class Opens { kYes, kUserOnly, kNotSupported, kDenied, kInvalid };

  std::string name;
  std::string pmu;
  uint32_t type = 0;
  uint64_t config = 0;
  uint64_t config1 = 0;
  uint64_t config2 = 0;
  double scale = 1;
  std::string unit;
  /// The only CPUs on which it is opened; empty for any.
  std::string cpus;
  Opens opens = Opens::kYes;
  /// With kInvalid, why the name has no encoding.
  std::string problem;
  /// What the event counts on this processor, where its name does not tell.
  std::string meaning;
};

struct EventList {
  RunInfo info;
  std::vector<EventRow> rows;
};

}  // namespace readlat::model
