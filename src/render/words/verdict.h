#pragma once

#include <string>
#include <vector>

#include "model/explain/explanation.h"

/// An explanation in words. Every format uses the same ones.
namespace readlat::render {

/// At most three sentences, the cause first. `target` only chooses the verb for a file.
std::string verdict(const model::Explanation& explanation, const std::string& target);

/// The same for all of a target's rows.
std::string verdict(const model::TargetExplanation& target);

/// The verdict on one of the target's rows, if that has a tail or lies in the target's.
std::string row_verdict(const model::Explanation& row, const model::TargetExplanation& target);

/// What a reader has to know beside the verdict, in a line each: what it had no room for, calls
/// left out of it, calls that have not returned, the probe's own share.
std::vector<std::string> verdict_notes(const model::TargetExplanation& target,
                                       const model::LatencyReport& report);

}  // namespace readlat::render
