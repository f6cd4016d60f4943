#pragma once

#include <optional>

#include "symbols/elf_image.h"
#include "userfunc/instruction.h"

namespace readlat::userfunc {

/// Code that is hardened against Spectre on x86-64 returns, and jumps through pointers, by way of
/// thunks. This is what the thunk at `address` amounts to: Flow::kReturn, or Flow::kJump for a
/// retpoline. Nothing if there is no thunk. It goes by the code, since a thunk may have no name.
std::optional<Flow> thunk_at(const symbols::ElfImage& image, uint64_t address);

}  // namespace readlat::userfunc
