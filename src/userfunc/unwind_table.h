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

/// The parts of .eh_frame and .gcc_except_table that libdw does not give out.
class UnwindTable {
 public:
  /// `image` must outlive this.
  explicit UnwindTable(const symbols::ElfImage& image);

  /// The function, or the separate part of one, that holds `address`.
  std::optional<Range> range_at(uint64_t address) const;

  /// Of that same function.
  std::vector<CallSite> call_sites(uint64_t address) const;

 private:
  /// A line of the search table in .eh_frame_hdr. Both are relative to `base_`.
  struct Line {
    int32_t start;
    int32_t description;
  };
  /// What a frame description entry (FDE) says.
  struct Description {
    Range range;
    /// The address of the function's table of call sites, or 0.
    uint64_t exceptions = 0;
  };

  bool read_search_table();
  void build_search_table();
  std::optional<Description> read_description(uint64_t place) const;
  std::optional<Description> description_at(uint64_t address) const;

  const symbols::ElfImage& image_;
  uint64_t base_ = 0;
  std::vector<Line> lines_;
};

}  // namespace readlat::userfunc
