#pragma once

#include "model/top/totals.h"
#include "tracing.h"

namespace readlat::cli {

/// Takes the intervals of `top` from the tracer, and keeps their total and the tracer's news.
class TopRecorder {
 public:
  TopRecorder(Tracing& tracing, model::TopRun run) : tracing_(tracing), run_(std::move(run)) {}

  /// What has happened since the last call.
  model::LatencyReport take_interval();

  /// What has happened to the probes and the containers since the last call.
  std::vector<std::string> take_news();

  /// Keeps a notice for the end of the run. In a long run, only the latest are kept.
  void keep_notice(std::string text);
  const std::vector<std::string>& notices() const { return notices_; }

  /// The run up to the last interval.
  model::LatencyReport total() const { return totals_.total(tracing_.run().total()); }

  /// Stops the tracer, and gives the whole run.
  model::LatencyReport stop();

 private:
  Tracing& tracing_;
  model::TopRun run_;
  model::TopTotals totals_;
  std::vector<std::string> notices_;
};

}  // namespace readlat::cli
