#include "userfunc/unwind_table.h"

#include <dwarf.h>

#include <algorithm>
#include <cstring>
#include <string>

namespace readlat::userfunc {
namespace {

/// Reads DWARF's encodings from an address on. After anything that it cannot read, it gives zeros.
class ByteReader {
 public:
  ByteReader(const symbols::ElfImage& image, uint64_t address) : image_(image), address_(address) {}

  bool good() const { return good_; }
  uint64_t address() const { return address_; }

  uint8_t byte() {
    constexpr size_t kBuffer = 256;
    if (good_ && next_ == bytes_.size()) {
      bytes_ = image_.read(address_, kBuffer);
      next_ = 0;
      good_ = !bytes_.empty();
    }
    ++address_;
    return good_ ? bytes_[next_++] : 0;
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

  const symbols::ElfImage& image_;
  uint64_t address_;
  std::vector<uint8_t> bytes_;
  size_t next_ = 0;
  bool good_ = true;
};

/// How the descriptions that share one common information entry (CIE) write their pointers.
struct Encodings {
  uint8_t code = DW_EH_PE_absptr;
  uint8_t exceptions = DW_EH_PE_omit;
};

Encodings read_encodings(const symbols::ElfImage& image, uint64_t common_entry) {
  ByteReader reader(image, common_entry + 8);
  const uint8_t version = reader.byte();
  std::string augmentation;
  while (const uint8_t letter = reader.byte()) augmentation += static_cast<char>(letter);
  reader.value(DW_EH_PE_uleb128);  // The alignment of code,
  reader.value(DW_EH_PE_sleb128);  // that of data,
  if (version == 1) {              // and the return address's register.
    reader.byte();
  } else {
    reader.value(DW_EH_PE_uleb128);
  }
  Encodings encodings;
  for (const char letter : augmentation) {
    if (letter == 'z') reader.value(DW_EH_PE_uleb128);
    if (letter == 'P') reader.value(reader.byte());
    if (letter == 'L') encodings.exceptions = reader.byte();
    if (letter == 'R') encodings.code = reader.byte();
  }
  return encodings;
}

}  // namespace

UnwindTable::UnwindTable(const symbols::ElfImage& image) : image_(image) {
  if (!read_search_table()) build_search_table();
}

bool UnwindTable::read_search_table() {
  const auto* section = image_.section(".eh_frame_hdr");
  if (section == nullptr) return false;
  const auto bytes = image_.read(section->address, section->size);
  // Every linker writes the table in this one form.
  constexpr size_t kHeader = 12;
  if (bytes.size() < kHeader + sizeof(Line) || bytes[2] != DW_EH_PE_udata4 ||
      bytes[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) {
    return false;
  }
  uint32_t count = 0;
  std::memcpy(&count, &bytes[kHeader - sizeof count], sizeof count);
  base_ = section->address;
  lines_.resize(std::clamp<size_t>(count, 1, (bytes.size() - kHeader) / sizeof(Line)));
  std::memcpy(lines_.data(), &bytes[kHeader], lines_.size() * sizeof(Line));
  return true;
}

// gcc links a static program without the search table.
void UnwindTable::build_search_table() {
  const auto* section = image_.section(".eh_frame");
  if (section == nullptr) return;
  base_ = section->address;
  for (uint64_t at = 0; at < section->size;) {
    const uint64_t length = ByteReader(image_, base_ + at).value(DW_EH_PE_udata4);
    if (length == 0) break;
    if (const auto description = read_description(base_ + at)) {
      lines_.push_back(
          {static_cast<int32_t>(description->range.start - base_), static_cast<int32_t>(at)});
    }
    at += 4 + length;
  }
  std::ranges::sort(lines_, {}, &Line::start);
}

std::optional<UnwindTable::Description> UnwindTable::read_description(uint64_t place) const {
  ByteReader reader(image_, place + 4);
  const uint64_t distance = reader.value(DW_EH_PE_udata4);
  if (distance == 0) return std::nullopt;  // This is a common entry itself.
  const Encodings encodings = read_encodings(image_, place + 4 - distance);
  Description description;
  description.range.start = reader.value(encodings.code);
  description.range.end = description.range.start + reader.value(encodings.code & 0x0f);
  if (encodings.exceptions != DW_EH_PE_omit && reader.value(DW_EH_PE_uleb128) != 0) {
    description.exceptions = reader.value(encodings.exceptions);
  }
  return reader.good() ? std::optional(description) : std::nullopt;
}

std::optional<UnwindTable::Description> UnwindTable::description_at(uint64_t address) const {
  const auto start_of = [&](const Line& line) { return base_ + line.start; };
  const auto after = std::ranges::upper_bound(lines_, address, {}, start_of);
  if (after == lines_.begin()) return std::nullopt;
  const auto description = read_description(base_ + (after - 1)->description);
  return description && description->range.contains(address) ? description : std::nullopt;
}

std::optional<Range> UnwindTable::range_at(uint64_t address) const {
  const auto description = description_at(address);
  return description ? std::optional(description->range) : std::nullopt;
}

std::vector<CallSite> UnwindTable::call_sites(uint64_t address) const {
  const auto description = description_at(address);
  if (!description || description->exceptions == 0) return {};
  const Range& function = description->range;
  ByteReader reader(image_, description->exceptions);
  const uint8_t pad_encoding = reader.byte();
  const uint64_t pads = pad_encoding == DW_EH_PE_omit ? function.start : reader.value(pad_encoding);
  if (reader.byte() != DW_EH_PE_omit) reader.value(DW_EH_PE_uleb128);  // The types to catch.
  const uint8_t encoding = reader.byte();
  const uint64_t length = reader.value(DW_EH_PE_uleb128);
  const uint64_t table_end = reader.address() + length;
  std::vector<CallSite> sites;
  for (uint64_t covered = function.start; reader.address() < table_end;) {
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
