#pragma once

#include "userfunc/instruction.h"

namespace readlat::userfunc {

/// The length and prefixes of one x86-64 instruction, worked out from the opcode maps alone.
///
/// No library can take this over. Capstone 4 lacks much of the AVX-512 in the C library, and gives
/// ud1 and some others a wrong length. Zydis knows them, but Debian has no static Zydis for
/// readlat-static. A probe inside an instruction would corrupt the traced program, so decode_x86()
/// also uses these lengths to check Capstone's.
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
