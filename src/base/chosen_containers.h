#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace readlat {

struct ChosenCgroup {
  uint64_t id;
  std::string folder;
  /// Its parent is not chosen.
  bool is_topmost;
  /// It had no process at the start, and so is most likely left over.
  bool was_empty;
  /// Its container's. It is not escaped.
  std::string name;
};

/// The containers of --container, whose cgroups change as they start, end and restart.
/// containers::Choice is the real one.
class ChosenContainers {
 public:
  /// Takes all the cgroups that are chosen now.
  using Follower = std::function<void(const std::vector<ChosenCgroup>&)>;

  virtual ~ChosenContainers() = default;

  /// "container web or pod shop/db-0". It is escaped.
  virtual std::string describe() const = 0;

  /// Marks the start of the run. A name that no running container has is an error, or with
  /// `may_wait` a notice. A second call does nothing.
  virtual std::vector<std::string> settle(bool may_wait) = 0;

  virtual std::vector<ChosenCgroup> cgroups() = 0;

  /// Without those that only hold a pod's namespaces.
  virtual std::vector<pid_t> processes() = 0;

  /// Calls `follower` now, and from any thread after each change, until the result is destroyed.
  /// That must be before this is. An Error from a later call becomes news.
  [[nodiscard]] virtual std::shared_ptr<void> follow(Follower follower) = 0;

  /// What has happened since the last call. `if_started` says what a start means for the results.
  virtual std::vector<std::string> take_news(std::string_view if_started) = 0;
};

}  // namespace readlat
