#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbols/elf_file.h"
#include "userfunc/launchers.h"
#include "userfunc/loader.h"

namespace readlat::userfunc {

/// A program with its libraries: those that a process has loaded, or that a command starts with.
struct Program {
  /// 0 for a command.
  pid_t pid = 0;
  Environment environment;
  /// A wrapper or a shell. What it loads says nothing about the programs that it runs.
  bool is_launcher = false;
  /// It is what an empty FILE means for a command.
  bool is_first_word = false;
  /// In the order in which the loader looks names up, so the program is first. Never empty.
  std::vector<std::unique_ptr<symbols::ElfFile>> files;

  symbols::ElfFile& executable() const { return *files.front(); }
  bool is_static() const;

  /// The files that dlopen() would give for a library of this short name, under the root.
  std::vector<std::string> would_load(const std::string& name) const;
};

/// Nothing if the process has ended, or its program cannot be read.
std::optional<Program> program_of(pid_t pid);

/// Nothing if the file is not ELF.
std::optional<Program> program_at(const std::string& path, Environment environment);

/// The programs of a query: one for each group of processes that map the same files; or the
/// command, and the programs that it is seen to run if it is a wrapper or a shell.
std::vector<Program> programs_of(const std::vector<pid_t>& pids,
                                 const std::vector<std::string>& command);

/// Whether people call the file `name`, after its path or its soname.
bool goes_by(const symbols::ElfFile& file, std::string_view name);

}  // namespace readlat::userfunc
