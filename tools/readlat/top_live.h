#pragma once

#include "run/command_log.h"
#include "top_recorder.h"

namespace readlat::cli {

/// Shows the live view until the user quits or the run ends. `log` is null without a command.
void show_live(Tracing& tracing, TopRecorder& recorder, const CommandLog* log);

}  // namespace readlat::cli
