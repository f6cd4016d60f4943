#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbols/debug_file.h"
#include "symbols/symbol_table.h"

struct Dwarf;
struct Dwarf_CFI_s;

namespace readlat::symbols {

struct SourceLine {
  std::string file;
  uint32_t line = 0;
};

/// The DWARF sections of an image, which must outlive this. Opening them inflates them all.
class DebugInfo {
 public:
  /// `path` is the image's own. What cannot be read is left out, and named in the search's notes.
  DebugInfo(const ElfImage& image, const std::string& path, DebugSearch& search);

  /// The functions that have code. Their names live as long as this.
  std::vector<Symbol> functions() const;

  std::optional<SourceLine> source_line(uint64_t address);

  /// Null if the sections cannot be read.
  Dwarf* dwarf() const { return dwarf_.get(); }

  /// The offset of the entry of the unit that has the code at `address`.
  std::optional<uint64_t> unit_at(uint64_t address);

  /// The content of .debug_frame, or null.
  Dwarf_CFI_s* frames() const;

 private:
  struct Range {
    uint64_t start;
    uint64_t end;
    uint64_t unit;
  };

  void index_units();

  Dwarf* open(const ElfImage& image, const std::string& path, DebugSearch& search);

  std::vector<std::vector<char>> inflated_;
  /// What dwz moved to a file that several debug files share.
  std::optional<DebugFile> shared_file_;
  std::shared_ptr<Dwarf> shared_;
  std::shared_ptr<Dwarf> dwarf_;
  std::optional<std::vector<Range>> ranges_;
};

}  // namespace readlat::symbols
