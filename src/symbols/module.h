#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "symbols/elf_file.h"
#include "symbols/jit_map.h"
#include "symbols/mapping.h"

namespace readlat::symbols {

/// One body of user code: a file, or all that one process has generated. A "position" in it is an
/// offset in the file, or the address of generated code.
class Module {
 public:
  /// `file` is null if it could not be opened.
  Module(std::string path, std::unique_ptr<ElfFile> file);
  explicit Module(pid_t generating_process);

  const std::string& path() const { return path_; }
  ElfFile* file() const { return file_.get(); }
  bool generated() const { return jit_.has_value(); }

  /// The function at `position`, or null. It lives as long as the module.
  const Symbol* symbol(uint64_t position);

  /// The variable at an address that the linker gave, or null. The module has to have a file.
  const Symbol* variable(uint64_t address);

  /// How far into `symbol` the position is.
  uint64_t distance(const Symbol& symbol, uint64_t position) const;

  /// The function's name, demangled, or else "libfoo.so+0x1a2b". Not escaped.
  std::string name(uint64_t position);

  /// The function of this file that the instruction which ends at `position` calls directly, or
  /// null. If that is not the next frame of a stack, it has left the stack by a tail call.
  const Symbol* called_before(uint64_t position);

  std::optional<SourceLine> source_line(uint64_t position);

  /// Null where there is no call frame information.
  const FrameRule* frame_rule(uint64_t position);

  /// Whether `position` is in the code at which the file is entered. The dynamic loader's has no
  /// call frame information, and no frame pointer yet.
  bool is_entry_code(uint64_t position) const;

  /// Reads the last names of generated code. symbol() looks for new ones only now and then, and
  /// leaves a line that has no end yet.
  void finish();

 private:
  std::optional<uint64_t> address_of(uint64_t position) const;
  /// Tells the user what the last look-up could not read.
  void give_notes();

  std::string path_;
  std::unique_ptr<ElfFile> file_;
  std::optional<JitMap> jit_;
  std::chrono::steady_clock::time_point next_refresh_;
  std::unordered_map<uint64_t, std::optional<FrameRule>> rules_;
};

/// Opens each file once, however many processes map it, and holds it open: its names then outlast
/// the process, its container, and the file's removal.
class Modules {
 public:
  /// For a mapping of a file, or of the vDSO. If process `pid` has ended, the file is also looked
  /// for where its `parent` sees it.
  std::shared_ptr<Module> get(const Mapping& mapping, pid_t pid, pid_t parent = 0);

 private:
  struct Entry {
    std::shared_ptr<Module> module;
    int64_t modified_ns = 0;
  };

  std::map<std::pair<dev_t, uint64_t>, Entry> files_;
  std::map<std::string, std::shared_ptr<Module>> unreadable_;
  std::shared_ptr<Module> vdso_;
};

}  // namespace readlat::symbols
