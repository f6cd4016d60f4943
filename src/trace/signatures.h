#pragma once

#include <functional>

#include "trace/spec/request.h"
#include "trace/values/signature.h"

namespace readlat::trace {

/// Visits all that `name` can mean, each with its kind, such as "system call". `request` has the
/// processes and the BTF to look in. It loads no program, and throws if the name means nothing.
void for_each_signature(Request request, const std::string& name,
                        const std::function<void(const char* kind, const Signature&)>& visit);

}  // namespace readlat::trace
