#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "symbols/elf_image.h"
#include "userfunc/instruction.h"
#include "userfunc/unwind_table.h"

struct Dwarf_CFI_s;

namespace readlat::userfunc {

/// What .eh_frame says about a file's functions. Stripping leaves it in place.
class Frames {
 public:
  /// The stack pointer that the function was entered with is `base` + `offset`.
  struct EntryStack {
    StackRegister base = StackRegister::kNone;
    int64_t offset = 0;

    bool is_current() const { return base == StackRegister::kStackPointer && offset == 0; }
  };

  /// What holds from some address up to `end`.
  struct Row {
    EntryStack stack;
    uint64_t end = 0;
  };

  explicit Frames(const symbols::ElfImage& image);

  /// The function, or the separate part of one, that holds `address`.
  std::optional<Range> range_at(uint64_t address) const { return table_.range_at(address); }
  std::vector<CallSite> call_sites(uint64_t address) const { return table_.call_sites(address); }

  std::optional<Row> row_at(uint64_t address);

  /// Just before the instruction at `address`; nothing if the file does not say.
  std::optional<EntryStack> entry_stack(uint64_t address);

 private:
  const symbols::ElfImage& image_;
  std::shared_ptr<Dwarf_CFI_s> rules_;
  UnwindTable table_;
  uint64_t last_address_ = 0;
  Row last_row_;
};

}  // namespace readlat::userfunc
