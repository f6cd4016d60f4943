#pragma once

#include <string>

#include "model/explain/call_set.h"

/// The parts that verdicts and tables are put together from.
namespace readlat::render {

/// "on the CPU", "blocked, interruptible" ...
const char* activity_label(model::Activity activity);

/// "5.1ms blocked, interruptible; 12us on the CPU".
std::string split_phrase(const model::Split& split);

/// "blocked in pipe_read, woken by cat", "waiting for a CPU held by gzip".
std::string wait_phrase(const model::Wait& wait);

/// What `calls` do in their time of one cause: "blocked in pipe_read, woken by cat",
/// "on the CPU, with 512 page faults each against 0". `base` is what they are set against.
std::string cause_phrase(const model::CallSet& calls, model::Cause cause,
                         const model::CallSet& base);

/// The count that goes furthest to account for more time on the CPU, after a comma; or nothing.
std::string work_phrase(const model::CallSet& calls, const model::CallSet& base);

/// The file that has most of the time, if it has enough to be named.
const std::pair<const std::string, model::CallSet::Amount>* main_file(const model::CallSet& calls);

/// A file's name as part of a sentence.
std::string file_words(const std::string& file);

/// "91% of them read /srv/data.db", or nothing if no file stands out.
std::string file_phrase(const model::CallSet& calls, const std::string& target);

/// What a hump's calls do, and to which file.
std::string hump_phrase(const model::CallSet& hump, const model::CallSet& typical);

/// "4.1ms to 6.14ms".
std::string range_phrase(const model::CallSet& calls);

/// "all", or "91%".
std::string portion(uint64_t part, uint64_t whole);

/// A mean of counts: "0", "0.02", "1.5", "2,048"; "-" if it was not measured.
std::string format_mean(const model::Mean& mean);

/// The kind of the longest sleep.
model::WaitKind main_wait_kind(const model::CallSet& calls);

}  // namespace readlat::render
