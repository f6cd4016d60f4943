#pragma once

#include <vector>

#include "symbols/elf_image.h"

/// Sections that are stored compressed. Each function throws an Error whose text is the reason.
namespace readlat::symbols {

/// Makes libelf give the plain bytes of a section, whether it is packed with zlib, with zstd or not
/// at all. The result must outlive every use of the section. Call it once for a section.
std::vector<char> inflate_section(const ElfImage& image, const ElfImage::Section& section);

/// MiniDebugInfo: the ELF file that is packed with xz into .gnu_debugdata.
ElfImage unpack_image(const ElfImage::Section& section);

}  // namespace readlat::symbols
