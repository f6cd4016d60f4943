#pragma once

#include <optional>
#include <string>

#include "model/counters/report.h"
#include "model/profile/profile.h"

/// Warnings about what a PMU or the kernel did silently.
namespace readlat::sample {

/// Warns if a precise event counted far more than its `overflows` explain, which happens when the
/// processor cannot sample it precisely. `on_whole_cpus` means that the reading's times take in
/// idle time.
std::optional<std::string> explain_missing_overflows(const model::Sampling& sampling,
                                                     const model::Reading& reading,
                                                     uint64_t overflows, bool on_whole_cpus);

/// Warns if kernel.perf_event_max_sample_rate has fallen during the run.
std::optional<std::string> explain_lowered_rate(std::optional<uint64_t> before,
                                                std::optional<uint64_t> after);

}  // namespace readlat::sample
