#pragma once

#include <vector>

#include "model/explain/call_set.h"

namespace readlat::model {

/// The histogram's humps, the fastest first. A hump in which two causes overlap is given once for
/// each, and idle waits are never put with other calls. Every call is in exactly one.
std::vector<CallSet> find_humps(const Breakdown& breakdown);

}  // namespace readlat::model
