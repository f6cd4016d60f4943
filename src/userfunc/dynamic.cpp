#include "userfunc/dynamic.h"

#include <gelf.h>

#include <algorithm>
#include <climits>

namespace readlat::userfunc {
namespace {

/// The entries of the .dynamic section, in their order.
std::vector<GElf_Dyn> dynamic_entries(const symbols::ElfImage& image) {
  const auto* section = image.section(".dynamic");
  Elf_Data* data = section != nullptr ? elf_getdata(section->handle, nullptr) : nullptr;
  std::vector<GElf_Dyn> entries;
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr; ++i) entries.push_back(entry);
  return entries;
}

}  // namespace

std::vector<std::string> dynamic_strings(const symbols::ElfImage& image, int64_t tag) {
  std::vector<std::string> values;
  for (const auto& entry : dynamic_entries(image)) {
    if (entry.d_tag != tag) continue;
    const char* text = elf_strptr(image.elf(), image.section(".dynamic")->link, entry.d_un.d_val);
    if (text != nullptr) values.emplace_back(text);
  }
  return values;
}

std::optional<uint64_t> loader_list_slot(const symbols::ElfImage& image) {
  const auto entries = dynamic_entries(image);
  const size_t index = std::ranges::find(entries, DT_DEBUG, &GElf_Dyn::d_tag) - entries.begin();
  if (index == entries.size()) return std::nullopt;
  return image.section(".dynamic")->address + index * sizeof(GElf_Dyn) + offsetof(GElf_Dyn, d_un);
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
  image.visit_symbols(SHT_DYNSYM, [&](std::string_view name, const GElf_Sym& entry, int /*index*/) {
    if (GELF_ST_BIND(entry.st_info) == STB_LOCAL) return;
    (entry.st_shndx == SHN_UNDEF ? names.imports : names.exports).push_back(name);
  });
  return names;
}

bool is_program(const symbols::ElfImage& image) {
  GElf_Ehdr header;
  if (gelf_getehdr(image.elf(), &header) != nullptr && header.e_type == ET_EXEC) return true;
  return image.section(".interp") != nullptr && dynamic_strings(image, DT_SONAME).empty();
}

}  // namespace readlat::userfunc
