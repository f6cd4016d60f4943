#pragma once

#include <optional>
#include <string>

#include "model/explain/explanation.h"
#include "model/explain/tree.h"

/// What the samples say of the time on the CPU, in words.
namespace readlat::render {

/// Where the samples put the time on the CPU of the calls that a verdict is about.
struct HotCode {
  /// Nothing if no frame has most of that time, or if the samples are too few.
  std::optional<model::HotPath> path;
  uint64_t samples = 0;
  /// It is false for a run that took no samples.
  bool too_few_samples = false;
  /// Most of that time is in stacks that could not be named or kept.
  bool nameless = false;
};

uint64_t samples_of(const model::CallSet& calls);

HotCode hot_code(const model::Explanation& it);

/// What follows "on the CPU": ", and 91% of the difference from typical calls is in parse",
/// " (3 samples, too few to say where)", or nothing.
std::string hot_clause(const HotCode& code, const model::Explanation& it);

/// "The path is handle > lookup > parse (412 samples).", or nothing.
std::string path_sentence(const HotCode& code);

/// ", mostly in memory reclaim for cgroup /db", if most of the samples were; or nothing.
std::string reclaim_phrase(const model::CallSet& calls);

}  // namespace readlat::render
