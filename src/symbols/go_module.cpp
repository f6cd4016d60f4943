#include "symbols/go_module.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

#include "base/bytes.h"
#include "base/error.h"

namespace readlat::symbols {
namespace {

/// The words of a moduledata. It starts with the header's address, and slices of the table's parts.
enum ModuleWord : size_t {
  kModuleHeader = 0,
  kModuleNames = 1,
  kModuleNamesLength = 2,
  kModuleNamesCapacity = 3,
  kModuleRecords = 13,
  kModuleRecordsLength = 14,
  kModuleTextEnd = 21,
  kModuleText = 22,
  kModuleFirstCandidate = 38,
  kModuleWords = 48,
};

/// A segment's words as the loader leaves them, if it loads the file where the linker put it.
std::vector<uint64_t> relocated_words(const ElfImage& image, uint64_t start, uint64_t size) {
  const auto bytes = image.read(start, size);
  std::vector<uint64_t> words(bytes.size() / sizeof(uint64_t));
  if (words.empty()) return words;
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint64_t));
  const uint32_t relative = image.machine() == EM_X86_64 ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE;
  for (const auto& section : image.sections()) {
    if (section.type != SHT_RELA || !section.loaded) continue;
    image.visit_relocations(section, [&](const Elf64_Rela& entry, std::string_view) {
      const uint64_t index = (entry.r_offset - start) / sizeof(uint64_t);
      if (ELF64_R_TYPE(entry.r_info) == relative && index < words.size())
        words[index] = entry.r_addend;
    });
  }
  return words;
}

std::optional<GoMagic> magic_at(const ElfImage& image, uint64_t address) {
  const auto bytes = image.read(address, sizeof(GoMagic));
  if (bytes.size() != sizeof(GoMagic)) return std::nullopt;
  return load_unaligned<GoMagic>(bytes);
}

std::optional<GoModule> module_in(const ElfImage& image, std::span<const uint64_t> words) {
  // The names follow the header, with some padding at most.
  constexpr uint64_t kFarthestNames = 256;
  const uint64_t table = words[kModuleHeader];
  if (words[kModuleNames] - table - 1 >= kFarthestNames || words[kModuleNamesLength] == 0 ||
      words[kModuleNamesLength] != words[kModuleNamesCapacity]) {
    return std::nullopt;
  }
  const auto magic = magic_at(image, table);
  if (magic != GoMagic::kSince1_18 && magic != GoMagic::kSince1_20) return std::nullopt;
  return GoModule{.table = table,
                  .table_size = words[kModuleRecords] + words[kModuleRecordsLength] - table,
                  .text = words[kModuleText],
                  .text_end = words[kModuleTextEnd],
                  .data_candidates = {words.begin() + kModuleFirstCandidate, words.end()}};
}

bool is_before_1_18(const ElfImage& image) {
  return std::ranges::any_of(image.sections(), [&](const ElfImage::Section& section) {
    if (!section.name.ends_with(".gopclntab")) return false;
    const auto magic = magic_at(image, section.address);
    return magic == GoMagic::kSince1_2 || magic == GoMagic::kSince1_16;
  });
}

}  // namespace

bool is_go(const ElfImage& image) {
  return image.section(".gopclntab") != nullptr || image.section(".go.buildinfo") != nullptr ||
         image.section(".note.go.buildid") != nullptr;
}

GoModule find_go_module(const ElfImage& image) {
  if (!image.is_64_bit() || (image.machine() != EM_X86_64 && image.machine() != EM_AARCH64))
    throw Error("it is not for x86-64 or arm64");
  if (is_before_1_18(image)) throw Error("it was built with a Go older than 1.18");
  if (!image.is_whole()) throw Error("the file is cut short");
  // The runtime writes to it, and linkers put such data in the last segments.
  constexpr size_t kMaxSegments = 4;
  const auto& segments = image.segments();
  for (size_t back = 1; back <= std::min(segments.size(), kMaxSegments); ++back) {
    const auto& segment = segments[segments.size() - back];
    if (segment.executable) continue;
    const uint64_t padding = -segment.address % sizeof(uint64_t);
    const auto words = relocated_words(image, segment.address + padding, segment.size);
    for (size_t at = 0; at + kModuleWords <= words.size(); ++at) {
      if (auto module = module_in(image, std::span(words).subspan(at, kModuleWords)))
        return *std::move(module);
    }
  }
  throw Error("it is missing, damaged, or of a Go that is newer than readlat");
}

}  // namespace readlat::symbols
