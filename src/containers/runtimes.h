#pragma once

#include <optional>

#include "containers/cgroup_clue.h"
#include "containers/container.h"
#include "containers/monitors.h"

namespace readlat::containers {

/// Finds and reads the files that the runtimes keep for a container.
class Runtimes {
 public:
  /// Every path is looked up under `root`, which is empty but in tests.
  explicit Runtimes(std::string root) : root_(std::move(root)) {}

  /// Nothing if the clue turns out to be no container's. A file that is missing or damaged only
  /// leaves the container without a name.
  std::optional<Container> identify(const Clue& clue);

  /// The processes are read once, when the usual places first fail, and after this again.
  void forget_processes() { monitored_.reset(); }

 private:
  std::string root_;
  std::optional<std::multimap<std::string, BundlePlace>> monitored_;
};

}  // namespace readlat::containers
