#pragma once

#include "model/compare/comparison.h"
#include "render/words/reasons.h"
#include "unit/explain/cells.h"
#include "unit/saved/made_runs.h"

namespace readlat::test {

inline model::Comparison diff_of(const model::LatencyReport& before,
                                 const model::LatencyReport& after,
                                 const std::vector<model::Gate>& gates = {},
                                 const model::CompareOptions& options = {}) {
  return model::compare({.latency = before}, {.latency = after}, gates, options);
}

/// All the sentences on why two runs differ.
inline std::string why(const model::Comparison& comparison) {
  std::string text;
  for (const auto& reason : render::reasons_of(comparison, SIZE_MAX)) {
    for (const auto& passage : reason.passages) text += passage.text + '\n';
  }
  return text;
}

}  // namespace readlat::test
