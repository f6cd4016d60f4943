#include "sample/health.h"

#include <fmt/core.h>

#include "base/units.h"

namespace readlat::sample {

std::optional<std::string> explain_missing_overflows(const model::Sampling& sampling,
                                                     const model::Reading& reading,
                                                     uint64_t overflows, bool on_whole_cpus) {
  // Below this, tasks that end within their first period explain it as well.
  constexpr uint64_t kFewestExpected = 100;
  // With a frequency, the kernel shortens the period until the samples come.
  uint64_t expected = sampling.period
                          ? reading.raw / *sampling.period
                          : std::min(reading.raw, reading.running_ns / 1'000'000 *
                                                      sampling.frequency.value_or(0) / 1000);
  // An idle CPU gives no samples at any frequency, so only a lower bound is known.
  const bool is_bound = on_whole_cpus && !sampling.period;
  if (is_bound) expected = std::min(expected, kFewestExpected);
  if (sampling.precision.value_or(0) == 0 || expected < kFewestExpected ||
      overflows > expected / 10) {
    return std::nullopt;
  }
  return fmt::format(
      "{} happened {}, which should give {} {} and gave {}. Either the processor cannot sample "
      "it precisely, so try another event, or this one without :p; or most tasks end within one "
      "period, so lower -c.",
      sampling.event, format_count(reading.raw, "time"), is_bound ? "at least" : "about",
      format_count(expected, "sample"), format_count(overflows));
}

std::optional<std::string> explain_lowered_rate(std::optional<uint64_t> before,
                                                std::optional<uint64_t> after) {
  if (!before || !after || *after >= *before) return std::nullopt;
  return fmt::format(
      "kernel.perf_event_max_sample_rate fell from {0} to {1} during the run. The kernel lowers "
      "it, for the whole machine, when samples take long; --unwind fp makes them shorter. To put "
      "it back: sysctl kernel.perf_event_max_sample_rate={0}",
      *before, *after);
}

}  // namespace readlat::sample
