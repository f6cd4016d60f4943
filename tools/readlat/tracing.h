#pragma once

#include <optional>

#include "base/console.h"
#include "report_writer.h"
#include "trace/tracer.h"

namespace readlat::cli {

/// How a trace begins and ends on the command line, for the tracer and for `top`.
class Tracing {
 public:
  /// Attaches, gives the notices and the line "Tracing ...", and starts the run and its command.
  /// See Child::Options for `instead_of_terminal`.
  Tracing(const trace::Request& request, const Timing& timing, const Inherited& inherited,
          ReportWriter& writer, int instead_of_terminal = -1);

  trace::Tracer& tracer() { return *tracer_; }
  Run& run() { return *run_; }
  ProgressLine& progress() { return progress_; }

  /// After the tracer's stop(): writes the total, with its warnings and its notices and then
  /// `more_notices`, removes the probes, and gives the exit status. It throws if --strict fails.
  int finish(const model::LatencyReport& total, const std::vector<std::string>& more_notices);

 private:
  const trace::Request& request_;
  ReportWriter& writer_;
  ProgressLine progress_;
  std::optional<trace::Tracer> tracer_;
  std::optional<Run> run_;
};

}  // namespace readlat::cli
