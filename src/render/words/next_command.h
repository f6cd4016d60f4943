#pragma once

#include <optional>
#include <string>

#include "model/explain/explanation.h"

namespace readlat::render {

/// The command of one more run that would tell more about the target, quoted for a shell.
std::optional<std::string> next_command(const model::TargetExplanation& target,
                                        const model::LatencyReport& report);

}  // namespace readlat::render
