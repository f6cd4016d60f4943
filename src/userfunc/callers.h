#pragma once

#include <set>

#include "userfunc/branches.h"

namespace readlat::userfunc {

/// The instructions to which the direct calls of the function at `entry` return, and those of the
/// functions that always end by jumping to it. It has only places that are safe to probe and to
/// which nothing else leads. It is empty if the function has too many callers to probe them all.
std::set<uint64_t> find_return_places(Code& code, const Branches& branches, uint64_t entry);

}  // namespace readlat::userfunc
