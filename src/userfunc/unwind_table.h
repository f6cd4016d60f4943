#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "symbols/elf_image.h"
#include "userfunc/instruction.h"

namespace readlat::userfunc {

/// A stretch of code, and where an exception that passes through it continues; 0 for nowhere.
struct CallSite {
  Range range;
  uint64_t landing_pad = 0;
};

/// The bounds of each function in .eh_frame, and its call sites in .gcc_except_table. libdw splits
/// .eh_frame into entries, but has no call that decodes their pointers or reads the call sites.
class UnwindTable {
 public:
  /// `image` must outlive this.
  explicit UnwindTable(const symbols::ElfImage& image);

  /// The function, or the separate part of one, that holds `address`.
  std::optional<Range> range_at(uint64_t address) const;

  /// The call sites of the function that holds `address`.
  std::vector<CallSite> call_sites(uint64_t address) const;

 private:
  /// What a frame description entry (FDE) says.
  struct Description {
    Range range;
    /// The address of the function's table of call sites, or 0.
    uint64_t exceptions = 0;
  };

  const Description* description_at(uint64_t address) const;

  const symbols::ElfImage& image_;
  /// Sorted by the function's address.
  std::vector<Description> descriptions_;
};

}  // namespace readlat::userfunc
