#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <unordered_map>

#include "containers/watch.h"

namespace readlat::containers {

/// The values of the keys container and pod. They are escaped.
struct Label {
  std::string container;
  /// Nothing outside a pod.
  std::optional<std::string> pod;

  auto operator<=>(const Label&) const = default;
};

/// Gives each cgroup its label, and remembers that after the cgroup is gone. Each distinct label
/// has a number, which is never 0 and never used again.
class Labels : Watch::Listener {
 public:
  struct Options {
    /// Without this, the containers of a pod share one label, whose `container` is empty.
    bool by_container = true;
    /// How many removed cgroups to remember. The oldest are forgotten first.
    size_t max_removed = SIZE_MAX;
  };

  /// Takes a cgroup's id, and its label's number or, once the cgroup is removed, 0.
  using Publisher = std::function<void(uint64_t cgroup, uint32_t number)>;

  Labels(std::shared_ptr<Watch> watch, const Options& options);
  Labels(const Labels&) = delete;
  Labels& operator=(const Labels&) = delete;
  ~Labels() override { watch_->drop(*this); }

  /// "(host)" outside all containers, and "(unknown)" for a cgroup that was never seen.
  Label of_cgroup(uint64_t id);
  Label of_number(uint32_t number);

  /// Calls `publisher` for each cgroup now, and from any thread for each change.
  void publish(Publisher publisher);

  /// Why a container that was asked for has no name, and what kept the watch from its work.
  std::vector<std::string> take_news();

 private:
  struct Entry {
    uint32_t number = 0;
    size_t cgroups = 0;
    /// For the user, when the label is first used.
    std::string notice;
  };
  using Entries = std::map<Label, Entry>;
  struct Member {
    Entries::iterator entry;
    bool is_removed = false;
  };

  void added(const Cgroup& cgroup) override;
  void removed(const Cgroup& cgroup) override;
  Entries::iterator enter(uint64_t id, Label label);
  void retire(uint64_t id);
  void forget(uint64_t id);
  Label use(Entries::iterator entry);

  std::shared_ptr<Watch> watch_;
  Options options_;
  Entries entries_;
  std::unordered_map<uint32_t, Entries::iterator> by_number_;
  std::unordered_map<uint64_t, Member> members_;
  std::deque<uint64_t> removed_;
  uint32_t last_number_ = 0;
  Publisher publisher_;
};

}  // namespace readlat::containers
