#pragma once

#include <map>
#include <string>
#include <vector>

namespace readlat::containers {

/// Where a container's OCI bundle may be: `folder`, as seen from `root`.
struct BundlePlace {
  std::string root;
  std::string folder;
};

/// The folder in containerd's state that has NAMESPACE/ID, the bundle, for each running container.
inline constexpr const char* kContainerdTasks = "/io.containerd.runtime.v2.task";

/// By a container's id, the places that the process which looks after it gives away. That process
/// is conmon or containerd's shim, and starts before the container's cgroup is made. So this finds
/// bundles in any data root and any mount namespace. `root` has /proc, and is empty but in tests.
std::multimap<std::string, BundlePlace> bundles_of_monitors(const std::string& root);

/// The folders that this command line of a monitor points to, by the container's id.
std::multimap<std::string, std::string> bundles_in_arguments(std::string_view cmdline);

}  // namespace readlat::containers
