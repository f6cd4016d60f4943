#pragma once

#include <optional>

#include "userfunc/code.h"
#include "userfunc/probes.h"

namespace readlat::userfunc {

/// For a file with a Go table. Nothing if the places where calls are abandoned cannot be found, as
/// in a plug-in, which uses its host's runtime.
std::optional<GoRuntime> find_go_runtime(Code& code);

}  // namespace readlat::userfunc
