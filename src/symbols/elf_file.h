#pragma once

#include <memory>
#include <optional>
#include <string>

#include "symbols/debug_info.h"
#include "symbols/elf_image.h"
#include "symbols/frame_rule.h"
#include "symbols/go_table.h"
#include "symbols/symbol_table.h"
#include "symbols/variables.h"

namespace readlat::symbols {

/// A program or library together with its debug file. Each part is read when first asked for.
class ElfFile {
 public:
  /// Throws if the file cannot be read or is not ELF. A path below /proc/PID/root is read as that
  /// process would read it.
  static std::unique_ptr<ElfFile> open(const std::string& path);

  /// `path` is the file's name under `root`, which is empty or like "/proc/12/root". They serve
  /// only to find the debug file.
  ElfFile(ElfImage image, std::string path, std::string root);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;

  const std::string& path() const { return path_; }
  const ElfImage& image() const { return image_; }

  /// A path that leads to this very file for as long as this object lives.
  std::string open_path() const;

  /// As given to the constructor.
  const std::string& root() const { return search_.root(); }

  /// A sentence for each source of names, lines or frames that could not be read, since the last
  /// call. Not escaped.
  std::vector<std::string> take_notes() { return search_.take_notes(); }

  const SymbolTable& symbols();
  const VariableTable& variables();
  std::optional<SourceLine> source_line(uint64_t address);

  /// Null unless this is a Go program whose table can be read.
  const GoTable* go_table();
  /// Why a Go program has no go_table(), as a clause about the table. Empty for any other file.
  const std::string& go_problem();

  /// The DWARF that describes types, or null. A debug file is downloaded only if it is `needed`.
  DebugInfo* type_info(bool needed);

  /// Nothing where the file has no call frame information, or is for another processor.
  std::optional<FrameRule> frame_rule(uint64_t address);

 private:
  /// The separate debug file, or null. It is downloaded only if it is `needed`.
  const ElfImage* debug_image(bool needed);
  /// The image that has the names that this one was stripped of, or null.
  const ElfImage* names_image();
  /// The DWARF of this file or its debug file, whichever has the section .debug_KIND; or null.
  DebugInfo* debug_info_with(const std::string& kind);

  ElfImage image_;
  std::string path_;
  DebugSearch search_;
  bool looked_on_disk_ = false;
  bool asked_server_ = false;
  std::optional<DebugFile> debug_file_;
  std::optional<ElfImage> mini_debug_info_;
  bool looked_for_go_ = false;
  std::optional<GoTable> go_table_;
  std::string go_problem_;
  std::optional<SymbolTable> symbols_;
  std::optional<VariableTable> variables_;
  std::optional<DebugInfo> own_info_;
  std::optional<DebugInfo> separate_info_;
  std::optional<std::shared_ptr<Dwarf_CFI_s>> eh_frame_;
};

}  // namespace readlat::symbols
