#pragma once

#include <string>

/// Tells which container a cgroup belongs to, from the cgroup's path and the runtime's files.
namespace readlat::containers {

inline constexpr size_t kShortIdSize = 12;

/// An id as `docker ps` shows it.
inline std::string short_id(const std::string& id) {
  return id.substr(0, kShortIdSize);
}

/// What Kubernetes calls the container that only holds a pod's namespaces.
inline constexpr const char* kSandboxName = "POD";

/// None of its strings is escaped.
struct Container {
  std::string id;
  /// Empty if no file gives one.
  std::string name;
  /// NAMESPACE/NAME, or else the pod's id. Empty outside a pod.
  std::string pod;
  /// Why it has no name, if a file is to blame.
  std::string problem;

  std::string label() const { return name.empty() ? short_id(id) : name; }

  /// With its pod, as --container takes it.
  std::string full_name() const { return pod.empty() ? label() : pod + "/" + label(); }
};

}  // namespace readlat::containers
