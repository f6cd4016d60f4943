#pragma once

#include <list>
#include <set>

#include "base/chosen_containers.h"
#include "containers/selector.h"
#include "containers/watch.h"

namespace readlat::containers {

/// The containers that --container names, as they start and end.
class Choice final : public ChosenContainers, Watch::Listener {
 public:
  /// Throws if a name is ambiguous.
  Choice(std::shared_ptr<Watch> watch, const std::vector<std::string>& names);
  Choice(const Choice&) = delete;
  Choice& operator=(const Choice&) = delete;
  ~Choice() override { watch_->drop(*this); }

  std::string describe() const override;
  std::vector<std::string> settle(bool may_wait) override;
  std::vector<ChosenCgroup> cgroups() override;
  std::vector<pid_t> processes() override;
  std::shared_ptr<void> follow(Follower follower) override;
  std::vector<std::string> take_news(std::string_view if_started) override;

 private:
  void added(const Cgroup& cgroup) override;
  void removed(const Cgroup& cgroup) override;
  std::vector<Container> running();
  std::vector<ChosenCgroup> chosen() const;
  bool tell_followers();

  std::shared_ptr<Watch> watch_;
  std::vector<Selector> selectors_;
  bool is_settled_ = false;
  std::map<uint64_t, Cgroup> chosen_;
  std::set<uint64_t> empty_at_start_;
  std::list<Follower> followers_;
  /// Starts and ends, in their order.
  News changes_;
};

}  // namespace readlat::containers
