#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "abi/tracer.h"

namespace readlat::trace {

/// Names files and mounts from the map of paths. Every name is escaped.
class FileNames {
 public:
  explicit FileNames(int paths_map = -1, int kept_map = -1) : paths_(paths_map), kept_(kept_map) {}

  /// From io.file. Two files never get one name: the second to have a path gains its inode.
  std::optional<std::string> file(uint64_t id);

  /// "ext4 /srv", from io.mount.
  std::optional<std::string> mount(uint64_t id);

  /// "vda", from io.disk.
  std::optional<std::string> device(uint64_t disk);

 private:
  using Identity = std::pair<uint32_t, uint64_t>;

  std::optional<path_record> look_up(uint64_t id) const;
  const std::string& remember(uint64_t id, std::string name, const path_record& record);

  int paths_;
  int kept_;
  std::map<uint64_t, std::string> names_;
  std::map<uint64_t, std::string> disks_;
  std::map<std::string, Identity> owners_;
};

}  // namespace readlat::trace
