#include "symbols/plt.h"

#include <gelf.h>

#include <optional>
#include <span>
#include <unordered_map>

#include "base/bytes.h"

namespace readlat::symbols {
namespace {

using Code = std::span<const uint8_t>;

/// The slot of `jmp *slot(%rip)`, which may follow an endbr64 and a bnd prefix.
std::optional<uint64_t> x86_slot(Code code, uint64_t address) {
  constexpr size_t kJumpSize = 6;
  for (const size_t at : {0, 1, 4, 5}) {
    if (at + kJumpSize <= code.size() && code[at] == 0xff && code[at + 1] == 0x25) {
      return address + at + kJumpSize + load_unaligned<int32_t>(code, at + 2);
    }
  }
  return std::nullopt;
}

/// The slot of `adrp x16, page; ldr x17, [x16, offset]`.
std::optional<uint64_t> arm64_slot(Code code, uint64_t address) {
  if (code.size() < 8) return std::nullopt;
  const auto adrp = load_unaligned<uint32_t>(code, 0);
  const auto ldr = load_unaligned<uint32_t>(code, 4);
  if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) return std::nullopt;
  const uint32_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
  const int64_t distance = int64_t{static_cast<int32_t>(pages << 11)} * 2;
  return (address & ~uint64_t{0xfff}) + distance + (ldr >> 10 & 0xfff) * 8;
}

/// What the loader puts in each slot of the global offset table.
std::unordered_map<uint64_t, PltStub> read_slots(const ElfImage& image) {
  std::unordered_map<uint64_t, PltStub> slots;
  const auto add = [&](const GElf_Rela& entry, std::string_view name) {
    const auto type = GELF_R_TYPE(entry.r_info);
    if (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE) {
      slots[entry.r_offset].resolver = static_cast<uint64_t>(entry.r_addend);
    } else if (!name.empty()) {
      slots[entry.r_offset].name = name;
    }
  };
  for (const char* name : {".rela.plt", ".rela.dyn"}) {
    if (const auto* table = image.section(name)) image.visit_relocations(*table, add);
  }
  return slots;
}

}  // namespace

std::vector<PltStub> find_plt_stubs(const ElfImage& image) {
  const bool x86 = image.machine() == EM_X86_64;
  if (!x86 && image.machine() != EM_AARCH64) return {};
  const auto slots = read_slots(image);
  std::vector<PltStub> stubs;
  for (const auto& section : image.sections()) {
    GElf_Shdr header;
    if (!section.name.starts_with(".plt") || !gelf_getshdr(section.handle, &header)) continue;
    const auto code = image.read(section.address, section.size);
    const size_t size = header.sh_entsize == 8 ? 8 : 16;
    for (size_t at = 0; at + size <= code.size(); at += size) {
      const uint64_t address = section.address + at;
      const auto slot = (x86 ? x86_slot : arm64_slot)(Code(code).subspan(at, size), address);
      const auto target = slot ? slots.find(*slot) : slots.end();
      if (target == slots.end()) continue;
      stubs.push_back({address, size, target->second.name, target->second.resolver});
    }
  }
  return stubs;
}

}  // namespace readlat::symbols
