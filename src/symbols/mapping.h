#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "symbols/elf_file.h"

namespace readlat::symbols {

/// A stretch of a process's memory.
struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  /// The file offset that is mapped at `start`.
  uint64_t offset = 0;
  dev_t device = 0;
  /// 0 where there is no file.
  uint64_t inode = 0;
  /// As the kernel gives it, so perhaps ending in " (deleted)".
  std::string path;
  bool executable = true;
  /// False for a guard, or for addresses that are only reserved.
  bool accessible = true;
  bool shared = false;

  /// The path that the file has, or had.
  std::string_view name() const;
};

/// Removes the addresses from `start` to `end` from ranges that are keyed by their ends, as a new
/// mapping there does. A range that loses its front has its `offset` moved on by as much.
template <class Range>
void cut_out(std::map<uint64_t, Range>& ranges, uint64_t start, uint64_t end) {
  for (auto it = ranges.upper_bound(start); it != ranges.end() && it->second.start < end;) {
    Range& old = it->second;
    if (old.start < start) (ranges[start] = old).end = start;
    if (old.end > end) {
      old.offset += end - std::exchange(old.start, end);
      return;
    }
    it = ranges.erase(it);
  }
}

/// The lines of a /proc/PID/maps file; unless `with_data`, only the executable ones.
std::vector<Mapping> parse_mappings(std::string_view maps, bool with_data = false);

/// Empty if the process has ended.
std::vector<Mapping> read_mappings(pid_t pid, bool with_data = false);

/// The very file that the process runs, even if it is in a container, deleted or replaced; and
/// after the process has ended, if it is still in its place. Null if it is gone or is not ELF.
std::unique_ptr<ElfFile> open_mapped_file(pid_t pid, const Mapping& mapping);

/// The library that the kernel maps into every 64-bit process.
std::unique_ptr<ElfFile> open_vdso();

}  // namespace readlat::symbols
