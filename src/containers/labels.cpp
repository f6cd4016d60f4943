#include "containers/labels.h"

#include <fmt/core.h>

#include "base/escape.h"

namespace readlat::containers {
namespace {

Label unknown_label() {
  return {"(unknown)", "(unknown)"};
}

/// No name may pass for one of readlat's own words in parentheses.
std::string escape_label(const std::string& name) {
  auto text = escape_name(name);
  if (text.starts_with('(')) text.replace(0, 1, "\\x28");
  return text;
}

}  // namespace

Labels::Labels(std::shared_ptr<Watch> watch, const Options& options)
    : watch_(std::move(watch)), options_(options) {
  watch_->add(*this);
}

Label Labels::of_cgroup(uint64_t id) {
  const auto held = watch_->lock();
  if (!members_.contains(id)) watch_->catch_up();
  if (const auto member = members_.find(id); member != members_.end())
    return use(member->second.entry);
  enter(id, unknown_label());  // So that it is not looked for again.
  retire(id);
  return unknown_label();
}

Label Labels::of_number(uint32_t number) {
  const auto held = watch_->lock();
  const auto found = by_number_.find(number);
  return found == by_number_.end() ? unknown_label() : use(found->second);
}

void Labels::publish(Publisher publisher) {
  const auto held = watch_->lock();
  publisher_ = std::move(publisher);
  for (const auto& [id, member] : members_) {
    if (!member.is_removed) publisher_(id, member.entry->second.number);
  }
}

std::vector<std::string> Labels::take_news() {
  const auto held = watch_->lock();
  return watch_->news().take();
}

void Labels::added(const Cgroup& cgroup) {
  const Container* container = cgroup.container.get();
  Label label;
  if (options_.by_container)
    label.container = container != nullptr ? escape_label(container->label()) : "(host)";
  if (container != nullptr && !container->pod.empty()) label.pod = escape_label(container->pod);
  Entry& entry = enter(cgroup.id, std::move(label))->second;
  if (container != nullptr && !container->problem.empty())
    entry.notice =
        fmt::format("container {} has no name: {}", container->label(), container->problem);
  if (publisher_) publisher_(cgroup.id, entry.number);
}

void Labels::removed(const Cgroup& cgroup) {
  if (publisher_) publisher_(cgroup.id, 0);
  retire(cgroup.id);
}

Labels::Entries::iterator Labels::enter(uint64_t id, Label label) {
  const auto [entry, is_new] = entries_.try_emplace(std::move(label));
  if (is_new) by_number_[entry->second.number = ++last_number_] = entry;
  ++entry->second.cgroups;
  forget(id);
  members_[id] = {entry};
  return entry;
}

void Labels::retire(uint64_t id) {
  members_.at(id).is_removed = true;
  removed_.push_back(id);
  for (; removed_.size() > options_.max_removed; removed_.pop_front()) {
    const auto oldest = members_.find(removed_.front());
    if (oldest != members_.end() && oldest->second.is_removed) forget(oldest->first);
  }
}

void Labels::forget(uint64_t id) {
  const auto member = members_.extract(id);
  if (!member) return;
  const auto entry = member.mapped().entry;
  if (--entry->second.cgroups > 0) return;
  by_number_.erase(entry->second.number);
  entries_.erase(entry);
}

Label Labels::use(Entries::iterator entry) {
  auto& notice = entry->second.notice;
  if (!notice.empty()) watch_->news().add(std::exchange(notice, {}));
  return entry->first;
}

}  // namespace readlat::containers
