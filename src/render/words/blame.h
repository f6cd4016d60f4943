#pragma once

#include <string>
#include <vector>

#include "model/top/holdup.h"

/// What held calls up, and who, in words.
namespace readlat::render {

/// A few words for a table: "file lock held by backup", "CPU quota of container web", "disk".
std::string blame_label(const model::Blame& blame);

/// The same with all that is known: "file lock on /srv/app.lock held by backup (pid 7)".
std::string blame_details(const model::Blame& blame);

/// The end of a sentence that has said who lost time where: "held by backup (pid 7)", "waiting for
/// the disk". It is empty if there is nothing to add. `names_cpu` tells that the sentence has said
/// "waiting for a CPU", and `file` which file it has named.
std::string blame_clause(const model::Blame& blame, bool names_cpu,
                         const std::optional<std::string>& file);

/// "72% hog (pid 9), a real-time task", "20% the CPU quota of container web" and so on, for the
/// `most` that kept the CPU from the waiting threads for the longest.
std::vector<std::string> cpu_holders(const model::Delays& delays, size_t most);

}  // namespace readlat::render
