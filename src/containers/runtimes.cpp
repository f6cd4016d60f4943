#include "containers/runtimes.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "containers/folders.h"
#include "containers/records.h"

namespace readlat::containers {
namespace {

constexpr std::array kDockerRoots{"/var/lib/docker", "/var/snap/docker/common/var-lib-docker"};

/// Podman's and CRI-O's. Each has DRIVER-containers/ID/userdata, the bundle.
constexpr std::array kStorageRoots{"/var/lib/containers/storage", "/run/containers/storage"};

constexpr std::array kContainerdStates{"/run/containerd", "/run/k3s/containerd",
                                       "/run/k0s/containerd",
                                       "/var/snap/microk8s/common/run/containerd"};

/// A list of containers takes about 500 bytes for each.
constexpr uint64_t kMaxFileBytes = uint64_t{4} << 20U;

/// The search for one container's files.
class Search {
 public:
  explicit Search(const Clue& clue) : clue_(clue), container_{.id = clue.id} {}

  /// Whether a folder of the container has been found, whatever it holds.
  bool has_folder() const { return has_folder_; }
  bool has_name() const { return !container_.name.empty(); }

  /// Podman has a folder for a container in two roots, and its name in only one. So the search goes
  /// on until it has a name, and then these do nothing.
  void in_usual_places(const std::string& root) {
    for (const char* data : kDockerRoots)
      in_docker_folder(fmt::format("{}{}/containers/{}", root, data, clue_.id));
    for (const char* storage : kStorageRoots) {
      for (const auto& name : list(root + storage)) {
        if (name.ends_with("-containers"))
          in_bundle({root, fmt::format("{}/{}/{}/userdata", storage, name, clue_.id)});
      }
    }
    for (const char* state : kContainerdStates) {
      const auto tasks = std::string(state) + kContainerdTasks;
      for (const auto& name : list(root + tasks))
        in_bundle({root, fmt::format("{}/{}/{}", tasks, name, clue_.id)});
    }
  }

  void in_bundle(const BundlePlace& place) {
    const auto& wanted = clue_.containerd_namespace;
    if (!wanted.empty() && !place.folder.ends_with("/" + wanted + "/" + clue_.id)) return;
    const auto folder = place.root + place.folder;
    if (!enter(folder)) return;
    const auto docker_folder = read(folder + "/config.json", parse_bundle).docker_folder;
    if (!docker_folder.empty()) in_docker_folder(place.root + docker_folder);
    if (const auto own = clue_.id + "/userdata"; folder.ends_with(own)) {
      for (const char* list : {"volatile-containers.json", "containers.json"}) {
        if (!has_name())
          read(folder.substr(0, folder.size() - own.size()) + list, parse_storage_list);
      }
    }
  }

  Container result() && {
    if (container_.name.empty() && !is_long_id(clue_.id)) container_.name = clue_.id;
    if (!container_.name.empty()) container_.problem.clear();
    // Of two ids, the cgroup's is the pod's own. Podman's files may have its infra container's.
    if (!clue_.pod.empty() && container_.pod.find('/') == std::string::npos)
      container_.pod = clue_.pod;
    return std::move(container_);
  }

 private:
  void in_docker_folder(const std::string& folder) {
    const bool can_be_dockers = clue_.containerd_namespace.empty();
    if (can_be_dockers && enter(folder)) read(folder + "/config.v2.json", parse_docker_config);
  }

  /// Most places do not exist, which is nobody's fault.
  void blame_errno(const std::string& path) {
    const int code = errno;
    if (code == 0 || code == ENOENT || code == ENOTDIR || !container_.problem.empty()) return;
    container_.problem = fmt::format("cannot read {}: {}", path, describe_errno(code));
  }

  /// Whether the folder exists, and is still of interest.
  bool enter(const std::string& folder) {
    if (has_name()) return false;
    if (!file_identity(folder)) {
      blame_errno(folder);
      return false;
    }
    if (!std::exchange(has_folder_, true)) container_.problem.clear();  // It was another place's.
    return true;
  }

  std::vector<std::string> list(const std::string& folder) {
    if (has_name()) return {};
    auto names = folders_in(folder);
    blame_errno(folder);
    return names;
  }

  /// Any user can have a runtime, so the file may be anything. Opening a pipe would hang, and
  /// opening a device can have effects.
  std::optional<std::string> text_in(const std::string& path) {
    const Fd place(open(path.c_str(), O_PATH | O_CLOEXEC));
    struct stat status{};
    if (place && fstat(place.get(), &status) == 0 && !S_ISREG(status.st_mode)) {
      container_.problem = path + " is not a regular file";
      return std::nullopt;
    }
    if (place && std::cmp_greater(status.st_size, kMaxFileBytes)) {
      container_.problem =
          fmt::format("{} is over the limit of {} MiB", path, kMaxFileBytes >> 20U);
      return std::nullopt;
    }
    // A file of /proc or /sys has the size 0, and reading one can block.
    if (place && status.st_size == 0) return "";
    auto text = place ? try_read_file(fmt::format("/proc/self/fd/{}", place.get()), kMaxFileBytes)
                      : std::nullopt;
    if (!text) blame_errno(path);
    return text;
  }

  Record read(const std::string& path, decltype(parse_bundle) parse) {
    const auto text = text_in(path);
    const auto record = text ? parse(*text, clue_.id) : Record{};
    if (!record) {
      container_.problem = path + " is damaged";
      return {};
    }
    if (!record->name.empty()) container_.name = record->name;
    if (!record->pod.empty()) container_.pod = record->pod;
    return *record;
  }

  const Clue& clue_;
  Container container_;
  bool has_folder_ = false;
};

}  // namespace

std::optional<Container> Runtimes::identify(const Clue& clue) {
  Search search(clue);
  search.in_usual_places(root_);
  if (!search.has_name()) {
    if (!monitored_) monitored_ = bundles_of_monitors(root_);
    const auto [first, last] = monitored_->equal_range(clue.id);
    std::for_each(first, last, [&](auto& entry) { search.in_bundle(entry.second); });
  }
  if (!search.has_folder() && !clue.containerd_namespace.empty()) return std::nullopt;
  return std::move(search).result();
}

}  // namespace readlat::containers
