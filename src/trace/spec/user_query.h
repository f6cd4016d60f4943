#pragma once

#include "trace/spec/request.h"

namespace readlat::trace {

/// The query for a user function in the programs that the request traces.
userfunc::Query user_query(const Request& request, const std::string& spec);

}  // namespace readlat::trace
