#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace readlat::containers {

/// The names of the folders in `folder`. None if it cannot be read, and then errno says why;
/// otherwise errno is 0.
std::vector<std::string> folders_in(const std::string& folder);

struct FileIdentity {
  uint64_t device;
  /// For the folder of a cgroup, this is the cgroup's id.
  uint64_t inode;

  auto operator<=>(const FileIdentity&) const = default;
};

/// Nothing, with errno set, if `path` leads nowhere.
std::optional<FileIdentity> file_identity(const std::string& path);

}  // namespace readlat::containers
