#include "model/counters/report.h"

#include <algorithm>
#include <cmath>

namespace readlat::model {
namespace {

__extension__ using Wide = unsigned __int128;

uint64_t less(uint64_t now, uint64_t before) {
  return now - std::min(now, before);
}

uint64_t saturate(Wide value) {
  return static_cast<uint64_t>(std::min<Wide>(value, UINT64_MAX));
}

}  // namespace

Reading Reading::since(const Reading& earlier) const noexcept {
  return {less(raw, earlier.raw), less(enabled_ns, earlier.enabled_ns),
          less(running_ns, earlier.running_ns)};
}

void Reading::pool(const Reading& other) noexcept {
  raw += other.raw;
  running_ns += other.running_ns;
  enabled_ns = std::max({enabled_ns, other.enabled_ns, running_ns});
}

uint64_t scale_up(const Reading& reading) noexcept {
  if (reading.running_ns == 0) return 0;
  if (reading.running_ns >= reading.enabled_ns) return reading.raw;
  return saturate((Wide{reading.raw} * reading.enabled_ns + reading.running_ns / 2) /
                  reading.running_ns);
}

Tally add_up(std::span<const Reading> readings) {
  Tally tally;
  uint64_t covered_ns = 0;
  for (const auto& reading : readings) {
    tally.sum.raw += reading.raw;
    tally.sum.enabled_ns += reading.enabled_ns;
    tally.sum.running_ns += reading.running_ns;
    tally.estimate = saturate(Wide{tally.estimate} + scale_up(reading));
    if (reading.running_ns > 0) covered_ns += reading.enabled_ns;
  }
  tally.estimate = scale_up({tally.estimate, tally.sum.enabled_ns, covered_ns});
  return tally;
}

const char* status_name(CounterStatus status) {
  if (status == CounterStatus::kCounted) return "counted";
  return status == CounterStatus::kNotCounted ? "not counted" : "not supported";
}

const char* mode_name(CounterMode mode) {
  if (mode == CounterMode::kAll) return "all";
  if (mode == CounterMode::kHypervisor) return "hypervisor";
  return mode == CounterMode::kUser ? "user" : "kernel";
}

double Spread::relative_error(uint64_t repeats) const {
  return mean > 0 ? deviation / std::sqrt(static_cast<double>(repeats)) / mean : 0;
}

double CounterRow::share() const {
  if (tally.sum.running_ns >= tally.sum.enabled_ns) return 1;
  return static_cast<double>(tally.sum.running_ns) / static_cast<double>(tally.sum.enabled_ns);
}

}  // namespace readlat::model
