#pragma once

#include <string_view>

#include "abi/delays.h"

namespace readlat::trace {

/// What a sleep in the system call of this name means.
sleep_kind sleep_kind_of(std::string_view name);

}  // namespace readlat::trace
