#pragma once

#include <vector>

#include "model/explain/call_set.h"

namespace readlat::model {

/// The histogram's humps, the fastest first. Every band is in exactly one. `cells` are in the order
/// of their ids.
std::vector<CallSet> find_humps(const std::vector<JudgedCell>& cells);

}  // namespace readlat::model
