#include "symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "symbols/compressed.h"

namespace readlat::symbols {
namespace {

int add_function(Dwarf_Die* die, void* functions) {
  Dwarf_Attribute attribute;
  const char* name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
  if (name == nullptr) name = dwarf_diename(die);
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  // The first range holds the entry, and any other a cold part.
  if (name != nullptr && dwarf_ranges(die, 0, &base, &start, &end) > 0 && start != 0 &&
      start < end) {
    static_cast<std::vector<Symbol>*>(functions)->push_back(
        {.name = name, .address = start, .size = end - start, .from_dwarf = true});
  }
  return DWARF_CB_OK;
}

}  // namespace

DebugInfo::DebugInfo(const ElfImage& image, const std::string& path, DebugSearch& search) {
  dwarf_.reset(open(image, path, search), dwarf_end);
  const char* name = nullptr;
  const void* id = nullptr;
  const ssize_t size = dwarf_ ? dwelf_dwarf_gnu_debugaltlink(dwarf_.get(), &name, &id) : 0;
  if (size <= 0) return;
  shared_file_ =
      search.find_shared(path, name, {static_cast<const char*>(id), static_cast<size_t>(size)});
  if (shared_file_) shared_.reset(open(shared_file_->image, shared_file_->path, search), dwarf_end);
  if (shared_) dwarf_setalt(dwarf_.get(), shared_.get());
}

Dwarf* DebugInfo::open(const ElfImage& image, const std::string& path, DebugSearch& search) {
  bool whole = true;
  for (const auto& section : image.sections()) {
    if (!section.name.starts_with(".debug_") && !section.name.starts_with(".zdebug_")) continue;
    try {
      inflated_.push_back(inflate_section(image, section));
    } catch (const Error& error) {
      if (std::exchange(whole, false)) search.note_unread(section.name, path, error.what());
    }
  }
  Dwarf* dwarf = dwarf_begin_elf(image.elf(), DWARF_C_READ, nullptr);
  // libdw refuses a shared file that holds only strings.
  const bool expected =
      image.debug_section("info") || image.debug_section("line") || image.debug_section("frame");
  if (dwarf == nullptr && whole && expected)
    search.note_unread("the DWARF", path, dwarf_errmsg(-1));
  return dwarf;
}

std::vector<Symbol> DebugInfo::functions() const {
  std::vector<Symbol> functions;
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die;
  while (dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
    dwarf_getfuncs(&die, add_function, &functions, 0);
  }
  return functions;
}

Dwarf_CFI* DebugInfo::frames() const {
  return dwarf_getcfi(dwarf_.get());
}

// dwarf_addrdie() needs .debug_aranges, which clang does not write.
void DebugInfo::index_units() {
  auto& ranges = ranges_.emplace();
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die;
  while (dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
      // Code that the linker dropped stays behind at address 0.
      if (start != 0 && start < end) ranges.push_back({start, end, dwarf_dieoffset(&die)});
    }
  }
  std::ranges::sort(ranges, {}, &Range::start);
}

std::optional<uint64_t> DebugInfo::unit_at(uint64_t address) {
  if (!ranges_) index_units();
  const auto after = std::ranges::upper_bound(*ranges_, address, {}, &Range::start);
  if (after == ranges_->begin() || address >= (after - 1)->end) return std::nullopt;
  return (after - 1)->unit;
}

std::optional<SourceLine> DebugInfo::source_line(uint64_t address) {
  const auto offset = unit_at(address);
  if (!offset) return std::nullopt;
  Dwarf_Die unit;
  Dwarf_Line* line = dwarf_getsrc_die(dwarf_offdie(dwarf_.get(), *offset, &unit), address);
  const char* file = dwarf_linesrc(line, nullptr, nullptr);
  int number = 0;
  if (file == nullptr || dwarf_lineno(line, &number) != 0 || number <= 0) return std::nullopt;
  SourceLine found{file, static_cast<uint32_t>(number)};
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  if (*file != '/' && folder != nullptr && *folder == '/') found.file = folder + ("/" + found.file);
  return found;
}

}  // namespace readlat::symbols
