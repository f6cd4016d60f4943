#pragma once

#include "trace/values/signature.h"
#include "userfunc/usdt.h"

namespace readlat::trace {

/// Gives a variable's address as the linker gave it, if the name has exactly one.
using FindVariable = std::function<std::optional<uint64_t>(std::string_view name)>;

/// From one of a note's arguments, like "-4@8(%rbp)". `machine` is one of the EM_ constants, and
/// `address` is that of the probe. What cannot be read gets an obstacle.
Argument usdt_argument(std::string_view text, int machine, uint64_t address,
                       const FindVariable& find);

/// The site's file has to outlive the result.
Signature usdt_signature(const userfunc::UsdtSite& site);

}  // namespace readlat::trace
