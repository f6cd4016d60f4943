#include "trace/read/cgroups.h"

#include <unistd.h>

#include "base/escape.h"
#include "containers/cgroup_clue.h"

namespace readlat::trace {
namespace {

std::optional<Mount> v1_cpu_mount() {
  for (auto& mount : own_mounts()) {
    const auto quota = mount.point + "/cpu.cfs_quota_us";
    if (mount.type == "cgroup" && access(quota.c_str(), F_OK) == 0) return mount;
  }
  return std::nullopt;
}

bool may_be_in_container(std::string_view path) {
  for (; !path.empty(); path = path.substr(0, path.rfind('/'))) {
    if (containers::clue_in(path)) return true;
    if (path.find('/') == std::string_view::npos) break;
  }
  return false;
}

}  // namespace

std::optional<model::Cgroup> Cgroups::look_up(uint64_t id, bool in_v1) {
  if (!paths_.contains(in_v1)) {
    const auto mount = in_v1 ? v1_cpu_mount() : find_cgroup_mount();
    if (!mount) return std::nullopt;
    paths_.try_emplace(in_v1, *mount);
  }
  const std::string& path = paths_.at(in_v1).path(id);
  if (path == "/") return std::nullopt;
  model::Cgroup cgroup{escape_name(path)};
  // The watch over all cgroups takes a thread, so it starts only if it may have an answer.
  if (in_v1 || !may_be_in_container(path)) return cgroup;
  if (!labels_) labels_.emplace(containers::Watch::shared(), containers::Labels::Options{});
  if (auto label = labels_->of_cgroup(id);
      label.container != "(host)" && label.container != "(unknown)")
    cgroup.container = std::move(label.container);
  return cgroup;
}

const std::optional<model::Cgroup>& Cgroups::name(uint64_t id, bool in_v1) {
  const auto known = known_.find({id, in_v1});
  if (known != known_.end()) return known->second;
  return known_[{id, in_v1}] = look_up(id, in_v1);
}

}  // namespace readlat::trace
