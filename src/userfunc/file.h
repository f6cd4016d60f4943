#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/fd.h"

namespace readlat::userfunc {

/// A program or library, held open so that the probes go into the very file that was read.
struct File {
  Fd fd;
  /// For messages.
  std::string path;
  /// For the kernel: it leads to the file for as long as `fd` is open.
  std::string open_path;
  dev_t device = 0;
  ino_t inode = 0;
  /// The query's processes that map it, and those that have yet to load a file of its name. Empty
  /// if none maps it yet.
  std::vector<pid_t> pids;
};

/// Whether a uprobe in one open file is also in the other: they are one file, perhaps seen through
/// links, bind mounts or overlays. Copies are not, however alike.
bool is_same_file(int first, int second);
bool is_same_file(const File& first, const File& second);

}  // namespace readlat::userfunc
