#include "containers/selector.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/escape.h"
#include "base/strings.h"

namespace readlat::containers {
namespace {

/// Whether `text` matches `path`, or what is left of it after any of its slashes. A glob's star
/// stays within one part.
bool matches_tail(const std::string& text, const std::string& path) {
  const auto parts = split(path, '/');
  const size_t wanted = std::ranges::count(text, '/') + 1;
  if (wanted > parts.size()) return false;
  const auto tail = path.substr(parts[parts.size() - wanted].data() - path.data());
  return tail == text || (is_glob(text) && glob_matches(text, tail));
}

}  // namespace

Selector::Selector(const std::string& text, const std::vector<Container>& running)
    : text_(trim(text)) {
  // kubectl prints containerd://ID and pod/NAME, and docker inspect prints /NAME.
  if (const size_t scheme = text_.find("://"); scheme != text_.npos) text_.erase(0, scheme + 3);
  if (text_.starts_with('/')) text_.erase(0, 1);
  only_pods_ = text_.starts_with("pod/") || text_.starts_with("pods/");
  if (only_pods_) text_.erase(0, text_.find('/') + 1);
  if (text_.empty()) throw usage_error("--container: the name is empty");
  if (is_glob(text_)) return;
  for (const Reading reading : {Reading::kName, Reading::kPod, Reading::kId}) {
    std::vector<const Container*> found;
    for (const auto& container : running) {
      if (fits(container, reading)) found.push_back(&container);
    }
    if (found.empty()) continue;
    reading_ = reading;
    meant_ = *found.front();
    // Outside pods, two runtimes or two users can each have a container of one name.
    const auto is_meant = [&](const Container* other) {
      if (reading == Reading::kId || other->pod.empty()) return other->id == meant_.id;
      return other->pod == meant_.pod && (reading == Reading::kPod || other->name == meant_.name);
    };
    if (!std::ranges::all_of(found, is_meant)) throw ambiguous(found, reading);
    return;
  }
}

bool Selector::fits(const Container& container, Reading reading) const {
  constexpr size_t kShortestId = 3;
  if (reading == Reading::kPod) return !container.pod.empty() && matches_tail(text_, container.pod);
  if (only_pods_) return false;
  if (reading == Reading::kId)
    return text_.size() >= kShortestId && container.id.starts_with(text_);
  return !container.name.empty() && matches_tail(text_, container.full_name());
}

bool Selector::matches(const Container& container) const {
  if (reading_ == Reading::kId) return container.id == meant_.id;
  if (reading_) return fits(container, *reading_);
  // A name such as db1 is also how some ids start.
  return fits(container, Reading::kName) || fits(container, Reading::kPod) ||
         (container.id.starts_with(text_) && text_.size() >= kShortIdSize && !only_pods_);
}

std::optional<std::string> Selector::remark() const {
  if (reading_ != Reading::kId || text_.size() >= kShortIdSize) return std::nullopt;
  return fmt::format("no container is called '{}', but the id of {} starts so", escape_name(text_),
                     describe());
}

std::string Selector::describe() const {
  if (reading_ == Reading::kPod) return "pod " + escape_name(meant_.pod);
  if (reading_) return "container " + escape_name(meant_.full_name());
  return fmt::format("{}{} {}", only_pods_ ? "pod" : "container", is_glob(text_) ? "s" : "",
                     escape_name(text_));
}

Error Selector::ambiguous(const std::vector<const Container*>& found, Reading reading) const {
  std::set<std::string> names;
  for (const Container* one : found) {
    if (reading == Reading::kPod) {
      names.insert(one->pod);
    } else if (reading == Reading::kName && !one->pod.empty()) {
      names.insert(one->full_name());
    } else {
      names.insert(short_id(one->id));
    }
  }
  return Error(fmt::format("--container {} can mean {}", escape_name(text_),
                           escape_name(name_some({names.begin(), names.end()}, "or"))),
               "Give one of those. For several, repeat the option or use a glob.");
}

Error Selector::none_among(const std::vector<Container>& running) const {
  const auto cause = fmt::format("no running container or pod {} '{}'",
                                 is_glob(text_) ? "matches" : "is called", escape_name(text_));
  std::set<std::string> spellings;
  std::set<std::string> names;
  std::string unnamed;
  for (const auto& container : running) {
    if (!container.problem.empty()) {
      unnamed = escape_name(fmt::format(" It may be {}, which has no name: {}.", container.label(),
                                        container.problem));
    }
    const auto pod = container.pod.substr(container.pod.find('/') + 1);
    for (const auto& name : {container.name, container.pod, pod, container.full_name()}) {
      if (!name.empty()) spellings.insert(escape_name(name));
    }
    names.insert(container.pod.empty() ? container.label() : container.pod);
  }
  auto remedy = suggest(text_, {spellings.begin(), spellings.end()});
  if (remedy.empty() && !names.empty())
    remedy = "Running now: " + escape_name(name_some({names.begin(), names.end()})) + ".";
  return Error(cause, remedy + unnamed);
}

}  // namespace readlat::containers
