#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "abi/counters.h"
#include "base/fd.h"
#include "model/latency/report.h"

namespace readlat::trace {

/// The -e events, open on every CPU for the programs to read.
class CallCounters {
 public:
  /// An event that does not open is left out of `names()`, with a notice; under `strict` it throws.
  CallCounters(const std::vector<std::string>& wanted, bool strict);

  const std::vector<std::string>& names() const { return names_; }
  const std::vector<std::string>& notices() const { return notices_; }

  void install(int counters_map) const;

  /// Names the programs' MAX_COUNTERS values. An event that did not open has no count, and none has
  /// unless `measured`.
  model::EventCounts counts(const __u64* values, bool measured) const;

 private:
  struct Counter {
    uint32_t index;
    Fd fd;
  };

  std::vector<std::string> names_;
  std::vector<std::string> left_out_;
  std::vector<std::string> notices_;
  std::vector<Counter> counters_;
};

}  // namespace readlat::trace
