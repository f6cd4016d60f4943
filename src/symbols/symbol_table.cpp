#include "symbols/symbol_table.h"

#include <gelf.h>

#include <algorithm>
#include <tuple>
#include <unordered_set>

#include "symbols/plt.h"

namespace readlat::symbols {
namespace {

constexpr GElf_Versym kHiddenVersion = 0x8000;

/// Of aliases, the one that programs call comes first: qsort_r, and not __GI___qsort_r.
/// The vDSO's keep their prefix, which tells them from the C library's.
bool comes_first(const Symbol& a, const Symbol& b) {
  if (a.address != b.address) return a.address < b.address;
  const auto rank = [](const Symbol& s) {
    return std::tuple(s.size == 0, s.binding == STB_LOCAL, s.old_version,
                      !s.name.starts_with("__vdso_"), s.name.find_first_not_of('_'),
                      s.binding == STB_WEAK, s.name.size(), s.name);
  };
  return rank(a) < rank(b);
}

const Symbol* find(const std::vector<Symbol>& symbols, uint64_t address) {
  const auto after = std::ranges::upper_bound(symbols, address, {}, &Symbol::address);
  if (after == symbols.begin()) return nullptr;
  const auto best = std::ranges::lower_bound(symbols, (after - 1)->address, {}, &Symbol::address);
  return address - best->address < best->size ? &*best : nullptr;
}

uint64_t end_of_section(const ElfImage& image, uint64_t address) {
  for (const auto& section : image.sections()) {
    if (section.executable && address - section.address < section.size) {
      return section.address + section.size;
    }
  }
  return address;
}

bool is_function(const ElfImage& image, const GElf_Sym& symbol) {
  const int type = GELF_ST_TYPE(symbol.st_info);
  if (type == STT_FUNC || type == STT_GNU_IFUNC) return true;
  // Hand-written assembly often leaves out the type.
  return type == STT_NOTYPE && GELF_ST_BIND(symbol.st_info) != STB_LOCAL &&
         symbol.st_shndx < image.sections().size() &&
         image.sections()[symbol.st_shndx].executable &&
         end_of_section(image, symbol.st_value) != symbol.st_value;
}

}  // namespace

SymbolTable::SymbolTable(const ElfImage& image, const ElfImage* debug,
                         const std::vector<Symbol>& more) {
  for (const ElfImage* source : {&image, debug}) {
    if (source == nullptr) continue;
    for (const uint32_t type : {SHT_DYNSYM, SHT_SYMTAB}) add_table(*source, type);
  }
  if (!more.empty()) {
    std::unordered_set<uint64_t> named;
    for (const auto& symbol : functions_) named.insert(symbol.address);
    std::ranges::copy_if(more, std::back_inserter(functions_),
                         [&](const Symbol& symbol) { return !named.contains(symbol.address); });
  }
  arrange(image);
  add_stubs(image);
}

void SymbolTable::add_table(const ElfImage& image, uint32_t type) {
  const bool dynamic = type == SHT_DYNSYM;
  const auto* version_section = dynamic ? image.section(".gnu.version") : nullptr;
  Elf_Data* versions = version_section ? elf_getdata(version_section->handle, nullptr) : nullptr;
  image.visit_symbols(type, [&](std::string_view name, const GElf_Sym& entry, int index) {
    if (entry.st_shndx == SHN_UNDEF) {
      if (dynamic) imports_.push_back(name);
    } else if (is_function(image, entry)) {
      GElf_Versym version = 0;
      gelf_getversym(versions, index, &version);
      const size_t at = name.find('@');
      functions_.push_back({.name = name.substr(0, at),
                            .address = entry.st_value,
                            .size = entry.st_size,
                            .binding = static_cast<uint8_t>(GELF_ST_BIND(entry.st_info)),
                            .indirect = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC,
                            .old_version = (version & kHiddenVersion) != 0 ||
                                           (at != name.npos && at == name.rfind('@'))});
    }
  });
}

void SymbolTable::arrange(const ElfImage& image) {
  std::ranges::sort(functions_, comes_first);
  // A name comes again in each table, and for each of its versions.
  std::vector<Symbol> distinct;
  std::unordered_set<std::string_view> names_here;
  for (const auto& symbol : functions_) {
    if (!distinct.empty() && distinct.back().address != symbol.address) names_here.clear();
    if (names_here.insert(symbol.name).second) distinct.push_back(symbol);
  }
  functions_ = std::move(distinct);
  for (auto& symbol : functions_) {
    if (symbol.size != 0) continue;
    uint64_t end = end_of_section(image, symbol.address);
    const auto next = std::ranges::upper_bound(functions_, symbol.address, {}, &Symbol::address);
    if (next != functions_.end()) end = std::min(end, next->address);
    symbol.size = end - symbol.address;
  }
}

void SymbolTable::add_stubs(const ElfImage& image) {
  for (const auto& stub : find_plt_stubs(image)) {
    std::string_view target = stub.name;
    if (const Symbol* resolver = target.empty() ? find(functions_, stub.resolver) : nullptr) {
      target = resolver->name;
    }
    if (target.empty()) continue;
    stubs_.push_back({.name = stub_names_.emplace_back(std::string(target) + "@plt"),
                      .address = stub.address,
                      .size = stub.size,
                      .binding = STB_GLOBAL});
  }
  std::ranges::sort(stubs_, comes_first);
}

std::span<const Symbol> SymbolTable::aliases(const Symbol& symbol) const {
  return std::ranges::equal_range(functions_, symbol.address, {}, &Symbol::address);
}

bool SymbolTable::is_stripped() const {
  return std::ranges::find(functions_, STB_LOCAL, &Symbol::binding) == functions_.end();
}

const Symbol* SymbolTable::at(uint64_t address) const {
  const Symbol* function = find(functions_, address);
  return function != nullptr ? function : find(stubs_, address);
}

}  // namespace readlat::symbols
