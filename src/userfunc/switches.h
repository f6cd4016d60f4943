#pragma once

#include "userfunc/code.h"

namespace readlat::userfunc {

/// Marks the indirect jumps that stay in the function as Flow::kSwitch, and reads their tables.
void find_switches(Code& code, Piece& piece);

}  // namespace readlat::userfunc
