#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace readlat::containers {

/// What the path of a container's topmost cgroup says about the container.
struct Clue {
  std::string id;
  /// The pod's id, if a cgroup above has one.
  std::string pod;
  /// containerd takes any word as an id, and makes the cgroup /NAMESPACE/ID. This is set for such a
  /// path, which is a container's only if containerd's files agree.
  std::string containerd_namespace;
};

/// Whether `text` is 64 hexadecimal digits, as the ids that runtimes make up are.
bool is_long_id(std::string_view text);

/// `path` is as /proc/PID/cgroup shows it. Nothing unless its last part can name a container.
std::optional<Clue> clue_in(std::string_view path);

}  // namespace readlat::containers
