#pragma once

#include <string>
#include <vector>

#include "model/runs.h"
#include "render/sink.h"
#include "render/text/latency.h"

namespace readlat::render {

/// Hands each kind of report in some runs to its renderer for one format.
class RunsRenderer {
 public:
  RunsRenderer(std::string format, const LatencyTextOptions& text)
      : format_(std::move(format)), text_(text) {}

  /// Goes on from what it gave before. Throws if the format suits nothing in `runs`.
  void render(const model::Runs& runs, const Sink& sink);

  /// What `runs` hold that the format has no place for.
  std::vector<std::string> omissions(const model::Runs& runs) const;

 private:
  bool only_stacks() const;
  std::string text(const model::Runs& runs);
  std::string csv(const model::Runs& runs);
  void stacks(const model::Runs& runs, const Sink& sink) const;

  std::string format_;
  LatencyTextOptions text_;
  bool started_ = false;
  bool timed_lines_ = false;
};

}  // namespace readlat::render
