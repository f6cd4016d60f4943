#include "userfunc/frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdlib>
#include <memory>

namespace readlat::userfunc {

Frames::Frames(const symbols::ElfImage& image)
    : image_(image), rules_(dwarf_getcfi_elf(image.elf()), dwarf_cfi_end), table_(image) {}

std::optional<Frames::EntryStack> Frames::entry_stack(uint64_t address) {
  const auto row = row_at(address);
  return row ? std::optional(row->stack) : std::nullopt;
}

std::optional<Frames::Row> Frames::row_at(uint64_t address) {
  if (address >= last_address_ && address < last_row_.end) return last_row_;
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(rules_.get(), address, &frame) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(frame, std::free);
  Dwarf_Op* rule = nullptr;
  size_t length = 0;
  if (dwarf_frame_cfa(frame, &rule, &length) != 0) return std::nullopt;
  EntryStack stack;
  if (length == 1 && rule->atom == DW_OP_bregx) {
    const bool x86 = image_.machine() == EM_X86_64;
    if (rule->number == (x86 ? 7 : 31)) stack.base = StackRegister::kStackPointer;
    if (rule->number == (x86 ? 6 : 29)) stack.base = StackRegister::kFramePointer;
    stack.offset = static_cast<int64_t>(rule->number2) - (x86 ? 8 : 0);
  }
  // libdw's start of the row is wrong after a restored state, so only its end is used.
  last_address_ = address;
  last_row_ = {stack, address};
  dwarf_frame_info(frame, nullptr, &last_row_.end, nullptr);
  return last_row_;
}

}  // namespace readlat::userfunc
