#pragma once

#include <cstdint>

#include "model/profile/profile.h"
#include "selftest/selftest.h"

/// Where the figures of the tests of events must fall.
namespace readlat::selftest {

/// The number of steps that each workload takes.
constexpr uint64_t kSteps = 2'000'000;
/// A prime, so as not to fall in step with a loop.
constexpr uint64_t kMissPeriod = 4'999;
constexpr uint64_t kPages = 1'000;

/// A step of the chase misses once, and its walk of the page tables may miss too.
Outcome judge_miss_counts(uint64_t in_chase, uint64_t in_loop);

/// `counted` is the chase's count, of which the samples must be the period's share.
Outcome judge_miss_samples(const model::Profile& profile, uint64_t counted);

/// The chase's samples must have addresses in anonymous memory.
Outcome judge_miss_addresses(const model::Profile& profile);

Outcome judge_fault_counts(uint64_t in_touch, uint64_t in_loop);

/// The profile is by page.
Outcome judge_fault_samples(const model::Profile& profile, uint64_t first_address);

}  // namespace readlat::selftest
