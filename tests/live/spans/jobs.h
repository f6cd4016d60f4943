#pragma once

#include "support/environment.h"
#include "support/keyed.h"
#include "support/tally.h"

namespace readlat::test {

/// The workload `jobs` does each step in so many threads.
constexpr uint64_t kJobThreads = 4;

inline Argv jobs(const std::string& steps) {
  return Argv{workload("jobs")} + words(steps);
}

/// Fails the test unless the sum is within the bounds that the workload's own clock gives.
inline void expect_own_time(const Trace& run, uint64_t sum_ns) {
  EXPECT_GE(sum_ns, std::stoull(said(run.err, "least_ns"))) << run;
  EXPECT_LE(sum_ns, std::stoull(said(run.err, "most_ns"))) << run;
}

inline void expect_spans(const Trace& run, uint64_t count) {
  uint64_t sum_ns = 0;
  for (const auto& row : run.total.rows) sum_ns += row.sum_ns;
  EXPECT_EQ(run.total.ledger.entered, count) << run;
  EXPECT_EQ(run.total.ledger.recorded, count) << run;
  expect_own_time(run, sum_ns);
}

}  // namespace readlat::test
