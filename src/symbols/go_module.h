#pragma once

#include <cstdint>
#include <vector>

#include "symbols/elf_image.h"

namespace readlat::symbols {

/// Whether Go's linker had a hand in the file.
bool is_go(const ElfImage& image);

/// The first word of a pclntab, which changes with its layout.
enum class GoMagic : uint32_t {
  kSince1_2 = 0xfffffffb,
  kSince1_16 = 0xfffffffa,
  kSince1_18 = 0xfffffff0,
  kSince1_20 = 0xfffffff1,
};

/// What a program's `runtime.moduledata` says of its pclntab. Nothing else can be relied on to
/// locate the table, which may have no section, or the code, whose start its header may lack.
struct GoModule {
  uint64_t table = 0;
  uint64_t table_size = 0;
  /// The address from which the table counts those of functions.
  uint64_t text = 0;
  /// Where the last function ends.
  uint64_t text_end = 0;
  /// One of these is the address from which the table counts those of functions' data. Which one
  /// depends on the release.
  std::vector<uint64_t> data_candidates;
};

/// Throws an Error, whose cause is a clause, if there is none that readlat can read.
GoModule find_go_module(const ElfImage& image);

}  // namespace readlat::symbols
