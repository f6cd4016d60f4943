#pragma once

#include <string>

#include "model/explain/call_set.h"
#include "model/explain/standouts.h"
#include "render/words/waits.h"

/// The parts that verdicts and tables are put together from.
namespace readlat::render {

/// "on the CPU", "blocked, interruptible" ...
const char* activity_label(model::Activity activity);

/// "5.1ms blocked, interruptible; 12us on the CPU".
std::string split_phrase(const model::Split& split);

/// What `calls` do in their time of one cause: "blocked in pipe_read, woken by cat",
/// "on the CPU, with 512 page faults each against 0". `base` is what they are set against.
WaitWords cause_words(const model::CallSet& calls, model::Cause cause, const model::CallSet& base);

/// The same without the program's function and a lock's holder.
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

/// "4.3ms to 5.9ms": the mean call of the first band, and that of the last.
std::string range_phrase(const model::CallSet& calls);

/// "args.kind = KIND_SCAN".
std::string value_words(const model::Standout& value);

/// "all", "91%", or among few calls "3".
std::string portion(uint64_t part, uint64_t whole);

/// A mean of counts: "0", "0.02", "1.5", "2,048"; "-" if it was not measured.
std::string format_mean(const model::Mean& mean);

/// The kind of the longest sleep.
model::WaitKind main_wait_kind(const model::CallSet& calls);

}  // namespace readlat::render
