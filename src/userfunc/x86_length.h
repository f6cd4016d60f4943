#pragma once

#include "userfunc/instruction.h"

namespace readlat::userfunc {

/// The outline of one x86-64 instruction, worked out from the opcode maps alone. It owes nothing to
/// Capstone, so each can check the other.
struct X86Outline {
  /// 0 if the bytes are no instruction, are cut off, or are not of one length on all processors.
  size_t size = 0;
  /// How many bytes are legacy and REX prefixes.
  size_t prefixes = 0;
  /// It has a VEX, EVEX or XOP prefix.
  bool vector = false;
};

X86Outline outline_x86(Bytes code);

}  // namespace readlat::userfunc
