#include "symbols/variables.h"

#include <gelf.h>

#include <algorithm>
#include <tuple>

namespace readlat::symbols {

VariableTable::VariableTable(const ElfImage& image, const ElfImage* debug) {
  add_tables(image);
  if (debug != nullptr) add_tables(*debug);
  // Of aliases, the one that programs use comes first: environ, and not __environ.
  std::ranges::sort(variables_, {}, [](const Symbol& s) {
    return std::tuple(s.address, ~s.size, s.binding == STB_LOCAL, s.name.find_first_not_of('_'),
                      s.name);
  });
  std::vector<Symbol> outermost;
  for (const auto& variable : variables_) {
    if (outermost.empty() || variable.address - outermost.back().address >= outermost.back().size) {
      outermost.push_back(variable);
    }
  }
  variables_ = std::move(outermost);
}

void VariableTable::add_tables(const ElfImage& image) {
  const auto add = [this](std::string_view name, const GElf_Sym& entry, int /*index*/) {
    if (GELF_ST_TYPE(entry.st_info) != STT_OBJECT || entry.st_size == 0) return;
    if (entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS) return;
    variables_.push_back({.name = name.substr(0, name.find('@')),
                          .address = entry.st_value,
                          .size = entry.st_size,
                          .binding = static_cast<uint8_t>(GELF_ST_BIND(entry.st_info))});
  };
  for (const uint32_t type : {SHT_DYNSYM, SHT_SYMTAB}) image.visit_symbols(type, add);
}

const Symbol* VariableTable::at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(variables_, address, {}, &Symbol::address);
  if (after == variables_.begin()) return nullptr;
  const Symbol& variable = *std::prev(after);
  return address - variable.address < variable.size ? &variable : nullptr;
}

}  // namespace readlat::symbols
