#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

/// The kernel's lists of file locks: /proc/locks, and the lines "lock:" of /proc/PID/fdinfo/FD.
namespace readlat::trace {

struct LockedFile {
  /// That of the file system, which stat() does not give on btrfs or overlayfs.
  dev_t device = 0;
  uint64_t inode = 0;

  bool operator==(const LockedFile&) const = default;
};

struct FileLock {
  /// A lock of fcntl belongs to a process or to an open file; one of flock, to an open file.
  enum class Kind { kFlock, kOfProcess, kOfOpenFile };

  Kind kind = Kind::kFlock;
  /// Who took it or asks for it, and may have ended since. It is 0 if the kernel does not say.
  pid_t pid = 0;
  LockedFile file;
  uint64_t first_byte = 0;
  /// A lock has the same number as all that wait for it, directly or behind another waiter.
  uint64_t number = 0;
  bool is_waiting = false;

  /// Whether the two are on one file, and of kinds that can block each other.
  bool competes_with(const FileLock& other) const;
};

/// Leases, and lines of any other form, are left out.
std::vector<FileLock> parse_file_locks(std::string_view text);

/// The lock that holds up a request of this kind, process and file. Nothing if none is listed, or
/// if it could be either of two that have different holders.
std::optional<FileLock> find_blocker(const std::vector<FileLock>& locks, const FileLock& wanted);

}  // namespace readlat::trace
