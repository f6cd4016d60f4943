#pragma once

#include <string>

#include "model/explain/explanation.h"

/// The figures that name a tail's cause. Each is empty if it has nothing to show.
namespace readlat::render::html {

/// The tree of the target's time, as lines that fold and as a flame graph.
std::string tree_figures(const model::TargetExplanation& target,
                         const model::LatencyReport& report);

std::string standouts_figure(const model::Explanation& explanation);

/// The locks that the calls waited for, each with its holder's stack.
std::string locks_figure(const model::CallSet& calls);

/// A line of text that opens on the frames of `stack`, and on those of its lock's holder.
std::string stack_details(const std::string& summary, const model::Wait& stack, bool open);

}  // namespace readlat::render::html
