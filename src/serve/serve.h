#pragma once

#include <optional>
#include <string>

#include "run/run.h"
#include "trace/spec/request.h"

namespace readlat::serve {

struct Options {
  trace::Request request{.retire_after = std::chrono::minutes(5)};
  Timing timing;
  std::string listen = "127.0.0.1:9436";
  /// Whom to become once the probes are attached.
  std::optional<std::string> user;
};

/// Traces and serves until the run ends, and gives the exit status.
int serve(const Options& options, const Inherited& inherited);

}  // namespace readlat::serve
