#pragma once

#include <functional>

#include "parser.h"
#include "render/words/next_command.h"
#include "trace/spec/request.h"

/// Suggests the next run from the command line of this one.
namespace readlat::cli {

/// Whatever `parser` has read of the options that the next run has to repeat.
render::Invocation invocation_of(const Parser& parser);

/// The same for `top`. `request` has what the options gave, and no more.
model::TopRun top_run_of(const Parser& parser, const trace::Request& request);

/// Gives each of the worst targets the best of its suggestions that `works`.
void choose_next_runs(model::LatencyReport& report, const render::Invocation& ran,
                      const std::function<bool(const Arguments&)>& works);

}  // namespace readlat::cli
