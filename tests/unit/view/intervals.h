#pragma once

#include <string>
#include <vector>

#include "model/latency/report.h"

namespace readlat::test {

constexpr uint64_t kMs = 1'000'000;

/// Calls that each wait for a file lock all their time.
struct LockedCalls {
  std::string program;
  int64_t pid = 1;
  uint64_t ns = kMs;
  uint64_t count = 1;
  std::string call = "flock";
  std::string holder = "backup";
  std::string container = "web";
};

inline model::Wait lock_wait(const std::string& holder) {
  return {.frames = {"schedule", "locks_lock_inode_wait"},
          .kernel_frames = 2,
          .lock = "/srv/app.lock",
          .holder = model::Holder{.task = {"task", holder}}};
}

/// An interval of `top` without targets.
inline model::LatencyReport interval_of(const std::vector<LockedCalls>& all, double seconds = 1) {
  model::LatencyReport report{
      .info = {.seconds = seconds}, .by = {"comm", "pid", "container"}, .top = model::TopRun()};
  for (const auto& calls : all) {
    model::Row row{.delays = model::Delays{calls.ns * calls.count}};
    row.latency.record(calls.ns, calls.count);
    row.delays->causes[{.wait = lock_wait(calls.holder), .pid = calls.pid}].add(
        calls.ns, calls.ns * calls.count);
    report
        .rows[{.target = {calls.call, "tracepoint"},
               .key = {calls.program, calls.pid, calls.container}}]
        .merge(row);
    report.ledger.entered = report.ledger.recorded += calls.count;
  }
  return report;
}

}  // namespace readlat::test
