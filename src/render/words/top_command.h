#pragma once

#include <string>

#include "model/top/holdup.h"
#include "model/top/ranking.h"

namespace readlat::render {

/// The value of one of a line's keys, by its title. Nothing if it has no such key, or no value.
std::optional<std::string> top_key(const model::TopLine& line, const model::Ranking& ranking,
                                   std::string_view title);

/// The name of the line's program, with or without targets.
std::optional<std::string> top_program(const model::TopLine& line, const model::Ranking& ranking);

/// Whether nearly all of the line's lost time is that of calls which have not returned.
bool is_mostly_stuck(const model::TopLine& line);

/// The readlat command that tells more about a line with this main `blame`, quoted for a shell.
/// It names `victim` or a culprit only if that process still runs on this machine. It has COMMAND
/// in place of a traced command, whose words can hold secrets.
std::string top_command(const model::TopLine& line, const model::Ranking& ranking,
                        const model::LatencyReport& report, const model::Blame& blame,
                        std::optional<int64_t> victim);

}  // namespace readlat::render
