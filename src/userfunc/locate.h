#pragma once

#include <memory>
#include <string>
#include <vector>

#include "symbols/elf_file.h"
#include "userfunc/resolve.h"

namespace readlat::userfunc {

struct Located {
  std::shared_ptr<symbols::ElfFile> elf;
  std::shared_ptr<File> file;
  /// As File::pids.
  std::vector<pid_t> pids;
};

/// The distinct files that FILE stands for: at least one, or an error. A library that is not
/// loaded at the start may come through dlopen(), so it is also looked for at the paths that are
/// written in the program, and in the program's folder.
std::vector<Located> locate(const std::string& name, const Query& query,
                            std::vector<std::string>& notices);

}  // namespace readlat::userfunc
