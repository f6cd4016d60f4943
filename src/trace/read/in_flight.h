#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "trace/load/engine.h"
#include "trace/read/key_names.h"

namespace readlat::trace {

/// The programs' clock.
inline uint64_t monotonic_now_ns() {
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  return static_cast<uint64_t>(now.count());
}

/// In microseconds since 1970.
inline int64_t time_of_day_us(uint64_t monotonic_ns) {
  using namespace std::chrono;
  const auto ago = nanoseconds(monotonic_now_ns() - monotonic_ns);
  return duration_cast<microseconds>((system_clock::now() - ago).time_since_epoch()).count();
}

/// A call that has been entered, and whose return has not been seen.
struct CallInFlight {
  /// Nothing for a call in an interrupt.
  std::optional<int64_t> tid;
  /// CLOCK_MONOTONIC.
  uint64_t start_ns = 0;
  /// Its probes can miss a return, so it may be over.
  bool may_be_over = false;
};

/// The threads' ids are there only if Request::wants_calls().
std::vector<CallInFlight> read_calls_in_flight(const Engine& engine, const Plan& plan,
                                               const KeyNames& names);

}  // namespace readlat::trace
