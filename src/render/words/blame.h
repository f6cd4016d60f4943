#pragma once

#include <string>
#include <vector>

#include "model/latency/report.h"
#include "model/top/holdup.h"

/// What held calls up, and who, in words.
namespace readlat::render {

/// A few words for a table: "file lock held by backup", "CPU quota of container web", "disk".
std::string blame_label(const model::Blame& blame);

/// The label where room is short: "file lock:" and "backup". The culprit is the last part to go.
struct BriefCause {
  std::string what;
  std::string culprit;
};
BriefCause brief_cause(const model::Blame& blame);

/// The same with all that is known: "file lock on /srv/app.lock held by backup (pid 7)".
std::string blame_details(const model::Blame& blame);

/// The end of a sentence that has said who lost time where: "held by backup (pid 7)", "waiting for
/// the disk". It is empty if there is nothing to add. `names_cpu` tells that the sentence has said
/// "waiting for a CPU", and `file` which file it has named.
std::string blame_clause(const model::Blame& blame, bool names_cpu,
                         const std::optional<std::string>& file);

/// What kept the CPU from threads that waited for it.
struct CpuHolder {
  /// "hog (pid 9), a real-time task", "nobody: it was coming out of idle".
  std::string who;
  /// Of the time that they waited.
  double share = 0;
  uint64_t longest_ns = 0;
};

/// The `most` with the largest shares.
std::vector<CpuHolder> cpu_holders(const model::Delays& delays, size_t most);

/// The delays of all rows of the target runq.
model::Delays runq_delays(const model::LatencyReport& report);

}  // namespace readlat::render
