#pragma once

#include <string>
#include <vector>

#include "symbols/elf_image.h"

namespace readlat::userfunc {

/// One site of a USDT probe, as the file's note describes it. The texts are not escaped.
struct UsdtNote {
  std::string provider;
  std::string name;
  /// Each is a size and an operand in the assembler's syntax, like "-4@%edi".
  std::vector<std::string> arguments;
  uint64_t address = 0;
  /// These are in the file. The program fires the probe only while its semaphore, if it has one, is
  /// above 0.
  uint64_t offset = 0;
  uint64_t semaphore_offset = 0;
  /// Why the site must not be probed, as a clause. Empty if the note is sound.
  std::string damage;
};

struct UsdtNotes {
  std::vector<UsdtNote> sites;
  /// Some of the section is no note, so that sites may be missing.
  bool damaged = false;
};

UsdtNotes read_usdt_notes(const symbols::ElfImage& image);

}  // namespace readlat::userfunc
