#pragma once

#include "trace/spec/request.h"

namespace readlat::trace {

/// The request of `readlat top`, from what its options have given.
Request for_top(Request request);

}  // namespace readlat::trace
