#pragma once

#include <optional>

#include "symbols/frame_rule.h"
#include "symbols/go_table.h"

namespace readlat::symbols {

/// The rule for an instruction of a Go function, for the processor that readlat runs on.
std::optional<FrameRule> go_frame_rule(const GoTable& table, uint64_t address);

}  // namespace readlat::symbols
