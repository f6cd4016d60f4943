#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "abi/tracer.h"
#include "trace/read/texts.h"

namespace readlat::trace {

/// Names files and mounts from their texts. Every name is escaped.
///
/// A path starts at the root of the file's mount namespace, so a mere chroot gets the path from
/// outside. A file in no folder has the kernel's name, such as [eventfd] or memfd:cache. A path of
/// over PATH_SIZE bytes or 64 steps keeps its end, after "...". A file that takes over a deleted
/// one's path and inode number shares its row.
class FileNames {
 public:
  explicit FileNames(Texts texts = {}) : texts_(texts) {}

  /// From io.file. Two files never get one name: the second to have a path gains its inode.
  std::optional<std::string> file(uint64_t id);

  /// "ext4 /srv", from io.mount.
  std::optional<std::string> mount(uint64_t id);

  /// "vda", from io.disk.
  std::optional<std::string> device(uint64_t disk);

  /// Forgets all names if there are more than this many.
  void keep_at_most(size_t count);

 private:
  using Identity = std::pair<uint32_t, uint64_t>;

  const std::string& remember(uint64_t id, std::string name, const text_record& record);

  Texts texts_;
  std::map<uint64_t, std::string> names_;
  std::map<uint64_t, std::string> disks_;
  std::map<std::string, Identity> owners_;
};

}  // namespace readlat::trace
