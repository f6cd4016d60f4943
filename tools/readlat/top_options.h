#pragma once

#include "common_options.h"
#include "trace/spec/request.h"

namespace readlat::cli {

struct TopOptions {
  /// As trace::for_top() has completed it.
  trace::Request request;
  model::TopRun run;
  Timing timing;
  OutputOptions output;
  render::Style style;
  /// Whether -d, -o or --format was given.
  bool wants_report = false;
};

/// False if the help was asked for, and printed.
bool parse_top_options(const Arguments& arguments, TopOptions& options);

}  // namespace readlat::cli
