#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "base/cgroup.h"
#include "containers/labels.h"
#include "support/environment.h"

namespace readlat::test {

/// An id of 64 digits that starts with `start`.
inline std::string long_id(std::string start) {
  start.resize(64, '0');
  return start;
}

/// What containerd's CRI plug-in puts into a bundle. An empty `container` is the sandbox.
inline std::string cri_bundle(const std::string& space, const std::string& pod,
                              const std::string& container) {
  return fmt::format(
      R"({{"ociVersion":"1.0.2-dev","annotations":{{"io.kubernetes.cri.container-type":"{}",{}
      "io.kubernetes.cri.sandbox-name":"{}","io.kubernetes.cri.sandbox-namespace":"{}"}}}})",
      container.empty() ? "sandbox" : "container",
      container.empty() ? "" : R"("io.kubernetes.cri.container-name":")" + container + "\",", pod,
      space);
}

inline std::string docker_config(const std::string& id, const std::string& name,
                                 const std::string& labels = "{}") {
  return fmt::format(
      R"({{"State":{{"Running":false}},"ID":"{}","Config":{{"Labels":{}}},"Name":"/{}"}})", id,
      labels, name);
}

/// A machine in a folder: its cgroups, its processes and its runtimes' files.
class Host {
 public:
  Host() { folder_.write("cgroup/cgroup.procs", ""); }

  std::string write(const std::string& path, const std::string& text) const {
    return folder_.write(path.substr(1), text);
  }
  std::string at(const std::string& path) const { return folder_.path() + path; }
  void remove(const std::string& path) const { std::filesystem::remove_all(at(path)); }

  /// A cgroup with a process in it. Returns its id.
  uint64_t cgroup(const std::string& path) const {
    write("/cgroup" + path + "/cgroup.events", "populated 1\nfrozen 0\n");
    return cgroup_id(at("/cgroup" + path));
  }

  /// The words of its command line have spaces between them.
  void process(int pid, const std::string& comm, std::string cmdline) const {
    std::ranges::replace(cmdline, ' ', '\0');
    write(fmt::format("/proc/{}/comm", pid), comm + "\n");
    write(fmt::format("/proc/{}/cmdline", pid), cmdline + '\0');
  }

  // These start a container, and return its cgroup's id.
  uint64_t docker(const std::string& id, const std::string& name) const {
    write("/var/lib/docker/containers/" + id + "/config.v2.json", docker_config(id, name));
    return cgroup("/docker/" + id);
  }
  uint64_t in_pod(const std::string& id, const std::string& space, const std::string& pod,
                  const std::string& name) const {
    write("/run/containerd/io.containerd.runtime.v2.task/k8s.io/" + id + "/config.json",
          cri_bundle(space, pod, name));
    return cgroup("/kubepods/besteffort/pod" + std::string(32, 'f') + "/" + id);
  }

  std::shared_ptr<containers::Watch> watch() const {
    return std::make_shared<containers::Watch>(Mount{"/", at("/cgroup")}, folder_.path());
  }

  /// Makes the cgroup, and gives "CONTAINER" or "CONTAINER in POD" as a new run would find it.
  std::string name_of(const std::string& path) {
    const uint64_t id = cgroup(path);
    containers::Labels labels(watch(), {});
    const auto label = labels.of_cgroup(id);
    news = labels.take_news();
    return label.container + (label.pod ? " in " + *label.pod : "");
  }

  std::vector<std::string> news;

 private:
  TempDir folder_;
};

}  // namespace readlat::test
