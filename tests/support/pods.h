#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "support/json.h"
#include "support/process.h"

namespace readlat::test {

/// The cgroup and the bundle that containerd makes for a container of Kubernetes, for as long as
/// this lasts. It is only for guests.
class PodContainer {
 public:
  PodContainer(const std::string& space, const std::string& pod, const std::string& name) {
    namespace fs = std::filesystem;
    static unsigned made = 0;
    const auto id = fmt::format("{:012x}{:052}", ++made, 0);
    bundle_ = "/run/containerd/io.containerd.runtime.v2.task/k8s.io/" + id;
    cgroup_ = "/sys/fs/cgroup/kubepods/pod" + std::string(32, 'f') + "/" + id;
    fs::create_directories(bundle_);
    fs::permissions(bundle_, fs::perms::owner_all);
    std::ofstream(bundle_ + "/config.json")
        << Json{{"annotations",
                 {{"io.kubernetes.cri.sandbox-namespace", space},
                  {"io.kubernetes.cri.sandbox-name", pod},
                  {"io.kubernetes.cri.container-name", name}}}};
    fs::create_directories(cgroup_);
  }
  PodContainer(const PodContainer&) = delete;
  PodContainer& operator=(const PodContainer&) = delete;
  ~PodContainer() {
    std::error_code ignored;
    std::filesystem::remove(cgroup_, ignored);
    std::filesystem::remove_all(bundle_, ignored);
  }

  /// `command`, run in the container's cgroup.
  Argv inside(const Argv& command) const {
    return Argv{"sh", "-c", R"(echo $$ >"$0/cgroup.procs" && exec "$@")", cgroup_} + command;
  }

 private:
  std::string bundle_;
  std::string cgroup_;
};

}  // namespace readlat::test
