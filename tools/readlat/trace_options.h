#pragma once

#include "parser.h"
#include "trace/spec/request.h"

namespace readlat::cli {

/// What to time, in which tasks, by which keys, and how: all that the tracer and `serve` share.
void add_request_options(Parser& parser, trace::Request& request);

/// -e.
void add_event_option(Parser& parser, trace::Request& request, const std::string& help);

}  // namespace readlat::cli
