#include "userfunc/dynamic.h"

#include <gelf.h>

#include <algorithm>
#include <climits>

namespace readlat::userfunc {
namespace {

#if defined(__x86_64__)
constexpr int kNativeMachine = EM_X86_64;
#else
constexpr int kNativeMachine = EM_AARCH64;
#endif

/// The entries of a section, and the index of the section that has their strings.
struct Table {
  Elf_Data* entries = nullptr;
  size_t strings = 0;
};

Table table_of(const symbols::ElfImage& image, std::string_view name) {
  const auto* section = image.section(name);
  GElf_Shdr header;
  if (section == nullptr || gelf_getshdr(section->handle, &header) == nullptr) return {};
  return {elf_getdata(section->handle, nullptr), header.sh_link};
}

}  // namespace

std::vector<std::string> dynamic_strings(const symbols::ElfImage& image, int64_t tag) {
  std::vector<std::string> values;
  const Table table = table_of(image, ".dynamic");
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(table.entries, i, &entry) != nullptr; ++i) {
    if (entry.d_tag != tag) continue;
    if (const char* text = elf_strptr(image.elf(), table.strings, entry.d_un.d_val)) {
      values.emplace_back(text);
    }
  }
  return values;
}

std::optional<uint64_t> loader_list_slot(const symbols::ElfImage& image) {
  const Table table = table_of(image, ".dynamic");
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(table.entries, i, &entry) != nullptr; ++i) {
    if (entry.d_tag != DT_DEBUG) continue;
    return image.section(".dynamic")->address + i * sizeof entry + offsetof(GElf_Dyn, d_un);
  }
  return std::nullopt;
}

std::string interpreter_of(const symbols::ElfImage& image) {
  GElf_Phdr header;
  for (int i = 0; gelf_getphdr(image.elf(), i, &header) != nullptr; ++i) {
    if (header.p_type != PT_INTERP) continue;
    const auto bytes = image.read(header.p_vaddr, std::min<size_t>(header.p_filesz, PATH_MAX));
    return {bytes.begin(), std::ranges::find(bytes, 0)};
  }
  return "";
}

DynamicNames dynamic_names(const symbols::ElfImage& image) {
  DynamicNames names;
  const Table table = table_of(image, ".dynsym");
  GElf_Sym entry;
  for (int i = 1; gelf_getsym(table.entries, i, &entry) != nullptr; ++i) {
    const char* name = elf_strptr(image.elf(), table.strings, entry.st_name);
    if (name == nullptr || GELF_ST_BIND(entry.st_info) == STB_LOCAL) continue;
    (entry.st_shndx == SHN_UNDEF ? names.imports : names.exports).emplace_back(name);
  }
  return names;
}

bool is_native(const symbols::ElfImage& image) {
  return image.machine() == kNativeMachine && image.is_64_bit();
}

bool is_program(const symbols::ElfImage& image) {
  GElf_Ehdr header;
  if (gelf_getehdr(image.elf(), &header) != nullptr && header.e_type == ET_EXEC) return true;
  return image.section(".interp") != nullptr && dynamic_strings(image, DT_SONAME).empty();
}

}  // namespace readlat::userfunc
