#include "containers/choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/file.h"
#include "base/strings.h"

namespace readlat::containers {
namespace {

constexpr std::string_view kStarted = "started during the run";

/// A runtime may leave an empty cgroup behind.
bool has_processes(const Cgroup& cgroup) {
  const auto events = try_read_file(cgroup.folder + "/cgroup.events").value_or("");
  return events.find("populated 1") != std::string::npos;
}

}  // namespace

Choice::Choice(std::shared_ptr<Watch> watch, const std::vector<std::string>& names)
    : watch_(std::move(watch)) {
  const auto containers = running();
  for (const auto& name : names) selectors_.emplace_back(name, containers);
  watch_->add(*this);
  const auto held = watch_->lock();
  for (const auto& [id, cgroup] : chosen_) {
    if (!has_processes(cgroup)) empty_at_start_.insert(id);
  }
}

std::vector<Container> Choice::running() {
  const auto held = watch_->lock();
  watch_->catch_up();
  std::vector<Container> containers;
  std::set<const Container*> seen;
  for (const Cgroup* cgroup : watch_->all()) {
    const Container* container = cgroup->container.get();
    if (container != nullptr && seen.insert(container).second && has_processes(*cgroup))
      containers.push_back(*container);
  }
  return containers;
}

std::string Choice::describe() const {
  std::vector<std::string> names;
  names.reserve(selectors_.size());
  for (const auto& selector : selectors_) names.push_back(selector.describe());
  return join_words(names, "or");
}

std::vector<std::string> Choice::settle(bool may_wait) {
  if (auto held = watch_->lock(); std::exchange(is_settled_, true)) return {};
  const auto containers = running();
  std::vector<std::string> notices;
  for (const auto& selector : selectors_) {
    if (auto remark = selector.remark()) notices.push_back(*std::move(remark));
    if (std::ranges::any_of(containers, [&](auto& one) { return selector.matches(one); })) continue;
    const Error error = selector.none_among(containers);
    if (!may_wait) {
      throw Error(error.what(), error.remedy().empty() ? "Start it first." : error.remedy());
    }
    notices.emplace_back(
        trim(fmt::format("{}; it is measured once it starts. {}", error.what(), error.remedy())));
  }
  return notices;
}

std::vector<ChosenCgroup> Choice::cgroups() {
  const auto held = watch_->lock();
  return chosen();
}

std::vector<ChosenCgroup> Choice::chosen() const {
  std::vector<ChosenCgroup> cgroups;
  cgroups.reserve(chosen_.size());
  for (const auto& [id, cgroup] : chosen_)
    cgroups.push_back({.id = id,
                       .folder = cgroup.folder,
                       .is_topmost = !chosen_.contains(cgroup.parent_id),
                       .was_empty = empty_at_start_.contains(id),
                       .name = cgroup.container->full_name()});
  return cgroups;
}

std::vector<pid_t> Choice::processes() {
  const auto held = watch_->lock();
  std::set<pid_t> pids;
  for (const auto& [id, cgroup] : chosen_) {
    if (cgroup.container->name == kSandboxName) continue;
    const auto lines = try_read_file(cgroup.folder + "/cgroup.procs").value_or("");
    for (const auto line : split(lines, '\n')) {
      // A process outside readlat's PID namespace is listed as 0.
      if (const auto pid = to_unsigned(line).value_or(0)) pids.insert(static_cast<pid_t>(pid));
    }
  }
  return {pids.begin(), pids.end()};
}

std::shared_ptr<void> Choice::follow(Follower follower) {
  const auto held = watch_->lock();
  follower(chosen());
  const auto place = followers_.insert(followers_.end(), std::move(follower));
  return {nullptr, [this, place](void* /*nothing*/) {
            const auto leaving = watch_->lock();
            followers_.erase(place);
          }};
}

std::vector<std::string> Choice::take_news(std::string_view if_started) {
  const auto held = watch_->lock();
  watch_->catch_up();
  auto news = changes_.take();
  for (auto& text : news) {
    if (text.find(kStarted) != text.npos) text += fmt::format("; {}", if_started);
  }
  std::ranges::move(watch_->news().take(), std::back_inserter(news));
  return news;
}

void Choice::added(const Cgroup& cgroup) {
  const bool is_inside = chosen_.contains(cgroup.parent_id);
  const auto matches = [&](const Selector& one) { return one.matches(*cgroup.container); };
  if (!is_inside && !(cgroup.container && std::ranges::any_of(selectors_, matches))) return;
  chosen_[cgroup.id] = cgroup;
  if (tell_followers() && is_settled_ && !is_inside)
    changes_.add(fmt::format("container {} {}", cgroup.container->full_name(), kStarted));
}

void Choice::removed(const Cgroup& cgroup) {
  if (chosen_.erase(cgroup.id) == 0) return;
  tell_followers();
  if (is_settled_ && !chosen_.contains(cgroup.parent_id))
    changes_.add(fmt::format("container {} ended during the run", cgroup.container->full_name()));
}

/// False if one of them has failed.
bool Choice::tell_followers() {
  bool all_follow = true;
  for (const auto& follower : followers_) {
    try {
      follower(chosen());
    } catch (const Error& error) {
      watch_->news().add(std::string(trim(fmt::format("{}. {}", error.what(), error.remedy()))));
      all_follow = false;
    }
  }
  return all_follow;
}

}  // namespace readlat::containers
