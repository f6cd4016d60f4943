#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/elf_image.h"

/// What an ELF file says to the dynamic loader.
namespace readlat::userfunc {

/// The values of one DT_ tag.
std::vector<std::string> dynamic_strings(const symbols::ElfImage& image, int64_t tag);

/// The address at which the loader leaves a pointer to its list of files, in a program.
std::optional<uint64_t> loader_list_slot(const symbols::ElfImage& image);

/// The path of the loader that a program asks for; empty if it asks for none.
std::string interpreter_of(const symbols::ElfImage& image);

/// The names that a file offers to others, and those that it takes from them.
struct DynamicNames {
  std::vector<std::string_view> exports;
  std::vector<std::string_view> imports;
};

DynamicNames dynamic_names(const symbols::ElfImage& image);

/// False for a library, even one that can be run as libc can.
bool is_program(const symbols::ElfImage& image);

}  // namespace readlat::userfunc
