#include "userfunc/imports.h"

#include <gelf.h>

#include "userfunc/exits.h"
#include "userfunc/known.h"

namespace readlat::userfunc {
namespace {

/// This bounds the time that readlat takes to start.
constexpr size_t kMaxImports = 32;

}  // namespace

bool Imports::add_definitions(std::string_view name, Reach& total) {
  bool defined = false;
  for (const auto& file : hazards_.files) {
    std::vector<GElf_Sym> definitions;
    file->image().visit_symbols(SHT_DYNSYM, [&](auto its_name, const GElf_Sym& symbol, int) {
      if (symbol.st_shndx != SHN_UNDEF && name == its_name) definitions.push_back(symbol);
    });
    for (const GElf_Sym& symbol : definitions) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC) return false;
      Library& library = libraries_.try_emplace(file.get(), *file).first->second;
      total.add(library.graph.reach(symbol.st_value));
      if (total.indirect) return false;
      const Exits exits = find_exits(library.code, symbol.st_value);
      if (!exits.problem.empty() || exits.reads_return_address) return false;
      defined = true;
    }
  }
  return defined;
}

Reach Imports::follow(const Reach& reach) {
  if (reach.indirect || !hazards_.processes_known) return reach;
  Reach total = reach;
  std::set<std::string_view> followed;
  while (!total.imports.empty()) {
    const auto name = total.imports.extract(total.imports.begin()).value();
    if (!followed.insert(name).second) continue;
    if (followed.size() > kMaxImports || needs_return_address(name) || unwinds_stack(name) ||
        switches_stacks(name) || !add_definitions(name, total)) {
      return reach;
    }
  }
  return total;
}

}  // namespace readlat::userfunc
