#pragma once

#include "base/error.h"

namespace readlat {

/// The file that running `name` would execute. An error with status 127 or 126 if there is none.
std::string find_executable(const std::string& name);

Error cannot_run(const std::string& name, int code);

}  // namespace readlat
