#include "userfunc/usdt_notes.h"

#include <gelf.h>

#include <algorithm>
#include <optional>

#include "base/bytes.h"
#include "base/strings.h"

namespace readlat::userfunc {
namespace {

constexpr GElf_Word kUsdtNoteType = 3;

/// The start of a note's description. Three texts follow it.
struct NoteAddresses {
  uint64_t probe;
  /// Where the section .stapsdt.base was when the note was written. A tool may have moved it since.
  uint64_t base;
  uint64_t semaphore;
};

/// On arm64 an operand has spaces between its brackets.
std::vector<std::string> split_operands(std::string_view text) {
  std::vector<std::string> operands(1);
  bool in_brackets = false;
  for (const char each : text) {
    if (each == '[' || each == ']') in_brackets = each == '[';
    if (each == ' ' && !in_brackets) {
      operands.emplace_back();
    } else {
      operands.back() += each;
    }
  }
  std::erase(operands, "");
  return operands;
}

const symbols::ElfImage::Section* section_at(const symbols::ElfImage& image, uint64_t address) {
  const auto found = std::ranges::find_if(image.sections(), [address](const auto& each) {
    return each.loaded && address - each.address < each.size;
  });
  return found == image.sections().end() ? nullptr : &*found;
}

bool is_nop_at(const symbols::ElfImage& image, uint64_t address) {
  using Code = std::vector<uint8_t>;
  const auto is = [&](const Code& nop) { return image.read(address, nop.size()) == nop; };
  if (image.machine() == EM_AARCH64) return address % 4 == 0 && is({0x1f, 0x20, 0x03, 0xd5});
  return is({0x90}) || is({0x0f, 0x1f, 0x44, 0x00, 0x00});
}

/// The kernel writes to both places in each traced process, so neither is taken on trust.
void place_note(const symbols::ElfImage& image, uint64_t semaphore, UsdtNote& note) {
  const auto* code = section_at(image, note.address);
  note.offset = image.offset_of(note.address).value_or(0);
  if (code == nullptr || !code->executable || !is_nop_at(image, note.address))
    note.damage = "its note does not point at a nop instruction";
  if (semaphore == 0) return;
  const auto* data = section_at(image, semaphore);
  note.semaphore_offset = image.offset_of(semaphore).value_or(0);
  const auto* wanted = image.section(image.section(".probes") != nullptr ? ".probes" : ".data");
  if (data == nullptr || data != wanted || note.semaphore_offset == 0 || semaphore % 2 != 0 ||
      note.semaphore_offset > UINT32_MAX)
    note.damage = "its note does not point at a semaphore that the kernel can set";
}

std::optional<UsdtNote> parse_note(const symbols::ElfImage& image, std::string_view bytes) {
  if (bytes.size() < sizeof(NoteAddresses)) return std::nullopt;
  const auto addresses = load_unaligned<NoteAddresses>(bytes.data());
  const auto texts = split(bytes.substr(sizeof addresses), '\0');
  if (texts.size() < 4 || texts[1].empty()) return std::nullopt;
  const auto* base = image.section(".stapsdt.base");
  const uint64_t moved =
      base != nullptr && addresses.base != 0 ? base->address - addresses.base : 0;
  UsdtNote note{.provider = std::string(texts[0]),
                .name = std::string(texts[1]),
                .arguments = split_operands(texts[2]),
                .address = addresses.probe + moved};
  place_note(image, addresses.semaphore == 0 ? 0 : addresses.semaphore + moved, note);
  // A linker that drops a function may keep its note, with no address.
  if (addresses.probe == 0) note.address = 0;
  return note;
}

}  // namespace

UsdtNotes read_usdt_notes(const symbols::ElfImage& image) {
  const auto* section = image.section(".note.stapsdt");
  if (section == nullptr || !image.is_64_bit()) return {};
  Elf_Data* data = section->type == SHT_NOTE ? elf_getdata(section->handle, nullptr) : nullptr;
  if (data == nullptr || data->d_buf == nullptr) return {.damaged = section->size > 0};
  const std::string_view bytes(static_cast<const char*>(data->d_buf), data->d_size);
  UsdtNotes notes;
  for (size_t at = 0; at < bytes.size();) {
    GElf_Nhdr header;
    size_t name_at = 0;
    size_t description_at = 0;
    at = gelf_getnote(data, at, &header, &name_at, &description_at);
    auto note = at != 0 && header.n_type == kUsdtNoteType
                    ? parse_note(image, bytes.substr(description_at, header.n_descsz))
                    : std::nullopt;
    notes.damaged |= !note;
    if (at == 0) break;
    if (note && note->address != 0) notes.sites.push_back(*std::move(note));
  }
  return notes;
}

}  // namespace readlat::userfunc
