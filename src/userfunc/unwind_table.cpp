#include "userfunc/unwind_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <map>
#include <utility>

namespace readlat::userfunc {
namespace {

/// Reads DWARF's pointer encodings. After anything that it cannot read, it gives zeros.
class ByteReader {
 public:
  /// `address` is where `bytes` lie in the file's address space.
  ByteReader(Bytes bytes, uint64_t address) : rest_(bytes), address_(address) {}

  bool good() const { return good_; }
  uint64_t address() const { return address_; }

  uint8_t byte() {
    good_ = good_ && !rest_.empty();
    ++address_;
    return good_ ? std::exchange(rest_, rest_.subspan(1)).front() : 0;
  }

  /// `encoding` is made of DW_EH_PE_ constants. A null pointer stays null.
  uint64_t value(uint8_t encoding) {
    if (encoding == DW_EH_PE_omit) return 0;
    const uint64_t place = address_;
    const uint64_t number = plain_value(encoding & 0x0f);
    const unsigned base = encoding & 0x70;
    if (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel) good_ = false;
    return number != 0 && base == DW_EH_PE_pcrel ? place + number : number;
  }

 private:
  uint64_t plain_value(unsigned format) {
    const unsigned width = format & ~unsigned{DW_EH_PE_signed};
    if (width > DW_EH_PE_udata8) good_ = false;
    uint64_t number = 0;
    unsigned bits = 0;
    if (width == DW_EH_PE_uleb128) {
      for (uint8_t next = 0x80; (next & 0x80) != 0 && bits < 64; bits += 7) {
        next = byte();
        number |= uint64_t{next & 0x7fU} << bits;
      }
    } else {
      const unsigned size = width == DW_EH_PE_udata2 ? 16 : width == DW_EH_PE_udata4 ? 32 : 64;
      for (; bits < size; bits += 8) number |= uint64_t{byte()} << bits;
    }
    const bool negative = (format & DW_EH_PE_signed) != 0 && bits < 64 && number >> (bits - 1) != 0;
    return negative ? number | ~uint64_t{0} << bits : number;
  }

  Bytes rest_;
  uint64_t address_;
  bool good_ = true;
};

/// How the descriptions that share one common information entry (CIE) write their pointers.
struct Encodings {
  uint8_t code = DW_EH_PE_absptr;
  uint8_t exceptions = DW_EH_PE_omit;
};

Encodings read_encodings(const Dwarf_CIE& common) {
  ByteReader reader({common.augmentation_data, common.augmentation_data_size}, 0);
  Encodings encodings;
  for (const char letter : std::string_view(common.augmentation)) {
    if (letter == 'P') reader.value(reader.byte());
    if (letter == 'L') encodings.exceptions = reader.byte();
    if (letter == 'R') encodings.code = reader.byte();
  }
  return encodings;
}

constexpr auto kStartOf = [](const auto& description) { return description.range.start; };

}  // namespace

UnwindTable::UnwindTable(const symbols::ElfImage& image) : image_(image) {
  const auto* section = image.section(".eh_frame");
  Elf_Data* data = section != nullptr ? elf_rawdata(section->handle, nullptr) : nullptr;
  if (data == nullptr || data->d_buf == nullptr) return;
  const auto* identity = reinterpret_cast<const uint8_t*>(elf_getident(image.elf(), nullptr));
  std::map<Dwarf_Off, Encodings> common_entries;
  for (Dwarf_Off at = 0, next = 0;; at = next) {
    Dwarf_CFI_Entry entry;
    const int result = dwarf_next_cfi(identity, data, true, at, &next, &entry);
    if (result > 0 || next <= at) break;
    if (result < 0) continue;  // libdw steps over an entry that it does not understand.
    if (dwarf_cfi_cie_p(&entry)) {
      common_entries[at] = read_encodings(entry.cie);
    } else if (const auto common = common_entries.find(entry.fde.CIE_pointer);
               common != common_entries.end()) {
      const auto [code, exceptions] = common->second;
      const uint64_t offset = entry.fde.start - static_cast<const uint8_t*>(data->d_buf);
      ByteReader reader({entry.fde.start, entry.fde.end}, section->address + offset);
      const uint64_t start = reader.value(code);
      Description description{{start, start + reader.value(code & 0x0f)}};
      if (exceptions != DW_EH_PE_omit && reader.value(DW_EH_PE_uleb128) != 0) {
        description.exceptions = reader.value(exceptions);
      }
      if (reader.good() && description.range.contains(start)) descriptions_.push_back(description);
    }
  }
  std::ranges::sort(descriptions_, {}, kStartOf);
}

const UnwindTable::Description* UnwindTable::description_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(descriptions_, address, {}, kStartOf);
  const bool found = after != descriptions_.begin() && (after - 1)->range.contains(address);
  return found ? &*(after - 1) : nullptr;
}

std::optional<Range> UnwindTable::range_at(uint64_t address) const {
  const auto* description = description_at(address);
  return description ? std::optional(description->range) : std::nullopt;
}

std::vector<CallSite> UnwindTable::call_sites(uint64_t address) const {
  const auto* description = description_at(address);
  if (!description || description->exceptions == 0) return {};
  const Range& function = description->range;
  constexpr size_t kLongestHeader = 33;  // Three encodings and three LEB128 numbers.
  auto bytes = image_.read(description->exceptions, kLongestHeader);
  ByteReader reader(bytes, description->exceptions);
  const uint8_t pad_encoding = reader.byte();
  const uint64_t pads = pad_encoding == DW_EH_PE_omit ? function.start : reader.value(pad_encoding);
  if (reader.byte() != DW_EH_PE_omit) reader.value(DW_EH_PE_uleb128);  // The types to catch.
  const uint8_t encoding = reader.byte();
  const uint64_t length = reader.value(DW_EH_PE_uleb128);
  if (!reader.good()) return {};
  bytes = image_.read(reader.address(), length);
  reader = ByteReader(bytes, reader.address());
  std::vector<CallSite> sites;
  for (uint64_t covered = function.start; reader.good();) {
    const uint64_t start = function.start + reader.value(encoding);
    const uint64_t end = start + reader.value(encoding);
    const uint64_t pad = reader.value(encoding);
    reader.value(DW_EH_PE_uleb128);  // The action.
    // The sites are in order. Where clang splits a function, those of the next part follow.
    if (!reader.good() || start < covered || end > function.end) break;
    sites.push_back({{start, end}, pad != 0 ? pads + pad : 0});
    covered = end;
  }
  return sites;
}

}  // namespace readlat::userfunc
