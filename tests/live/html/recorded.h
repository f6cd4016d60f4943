#pragma once

#include "support/json.h"
#include "support/process.h"

namespace readlat::test {

/// Markup that would end a script or a data block, in the 15 bytes that a thread's name can have.
constexpr const char* kMarkup = "</script><u>\"'&";
/// More of it, for the names of files and functions.
constexpr const char* kLongMarkup = "]]></script><!--<script><u>&lt;</td></svg>";

/// What `readlat COMMAND FILE... OPTIONS` prints for files that hold these saved runs.
std::string rendered(const std::string& command, const std::vector<std::string>& runs,
                     const Argv& options);

/// The page that `readlat report` makes of saved runs.
std::string page_of(const std::vector<std::string>& runs, const Argv& options = {});

std::string diff_page_of(const std::string& before, const std::string& after);

/// The rows that `readlat report --by KEYS` gives for a saved run.
Json reported_rows(const std::string& run, const std::string& keys);

/// Saved live runs. Each is made once, for both browsers.
namespace recorded {

/// By comm. Thread nN calls getppid 100 * N times for N from 2 to 14, and the
/// thread kMarkup calls it once. n3 also reads 55 times.
const std::string& named_threads();
/// 50 calls of getppid by 42 names, with room for 2 keys.
const std::string& too_many_keys();
/// 100 threads are in a read at once, with room for 4.
const std::string& lost_calls();
const std::string& no_calls();
/// The cases helper, tenant and mutex of `culprits`. Its rebuild_index is renamed to kLongMarkup.
/// Without `planted`, they are the controls of those cases, which have no slow calls.
const std::string& explained(bool planted = true);
/// `readlat top` on the case flock of `culprits`, whose lock file is renamed to kLongMarkup.
const std::string& top();

/// Page faults: 1 under 120 frames of descend(), `in_library` in libfaulty.so, 480 in heavy(),
/// and 160 in a function that is renamed to kLongMarkup.
const std::string& profile(int in_library = 360);
/// By data, with 600 page faults in the array `large`.
const std::string& profile_by_data();
const std::string& no_samples();
/// page-faults, task-clock and cycles, with several intervals.
const std::string& counters();

}  // namespace recorded
}  // namespace readlat::test
