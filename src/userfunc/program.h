#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbols/elf_file.h"
#include "userfunc/loader.h"

namespace readlat::userfunc {

/// A program with its libraries: those that a process has loaded, or that a command starts with.
struct Program {
  /// 0 for a command.
  pid_t pid = 0;
  Environment environment;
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
/// command, and after a wrapper such as env or taskset the program that it runs.
std::vector<Program> programs_of(const std::vector<pid_t>& pids,
                                 const std::vector<std::string>& command);

/// The program that the shell would run for `word`; empty if there is none.
std::string executable_named(const std::string& word);

/// Whether people call the file `name`, after its path or its soname.
bool goes_by(const symbols::ElfFile& file, std::string_view name);

}  // namespace readlat::userfunc
