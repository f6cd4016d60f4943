#pragma once

#include <map>
#include <string>

#include "trace/sources/plan.h"

namespace readlat::trace {

/// For each backend of `plan`, the median that it reads for a call that does next to nothing.
/// readlat traces such calls of its own to find out. A backend is left out if that fails.
std::map<std::string, uint64_t> measure_empty_calls(const Request& request, const Plan& plan);

}  // namespace readlat::trace
