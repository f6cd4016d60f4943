#include "base/cgroup.h"

#include <dirent.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <memory>

#include "base/error.h"

namespace readlat {
namespace {

bool is_folder_on(const std::string& path, long magic) {
  struct statfs system{};
  return statfs((path + "/.").c_str(), &system) == 0 && system.f_type == magic;
}

}  // namespace

std::optional<Mount> find_cgroup_mount() {
  for (auto& mount : own_mounts()) {
    if (mount.type == "cgroup2" && is_folder_on(mount.point, CGROUP2_SUPER_MAGIC)) return mount;
  }
  return std::nullopt;
}

Mount cgroup_mount() {
  if (auto mount = find_cgroup_mount()) return *std::move(mount);
  throw Error("cgroup v2 is not mounted here, and readlat cannot follow cgroup v1",
              "Boot with systemd.unified_cgroup_hierarchy=1, or choose processes with -p.");
}

std::string find_cgroup(const std::string& path) {
  if (path.empty()) throw usage_error("the path is empty");
  const Mount mount = cgroup_mount();
  if (is_folder_on(path, CGROUP2_SUPER_MAGIC)) return path;
  if (is_folder_on(path, CGROUP_SUPER_MAGIC)) {
    throw Error(path + " belongs to cgroup v1, which readlat cannot follow",
                "Give a folder under " + mount.point + ".");
  }
  auto inside = mount.point + (path.starts_with('/') ? "" : "/") + path;
  if (is_folder_on(inside, CGROUP2_SUPER_MAGIC)) return inside;
  throw Error("there is no cgroup " + path, "Give a folder under " + mount.point +
                                                ", or the path after 0:: in /proc/PID/cgroup.");
}

uint64_t cgroup_id(const std::string& folder) {
  struct stat status{};
  if (stat(folder.c_str(), &status) == 0) return status.st_ino;
  const int code = errno;
  throw os_error("cannot read cgroup " + folder, code);
}

const std::string& CgroupNames::path(uint64_t id) {
  if (!paths_.contains(id)) scan();
  return paths_.try_emplace(id, fmt::format("(removed cgroup {})", id)).first->second;
}

uint64_t CgroupNames::id(const std::string& path) const {
  if (!path.starts_with(mount_.root)) return 0;
  struct stat status{};
  const auto folder = mount_.point + "/" + path.substr(mount_.root.size());
  return stat(folder.c_str(), &status) == 0 ? status.st_ino : 0;
}

void CgroupNames::scan() {
  const std::string prefix = mount_.root == "/" ? "" : mount_.root;
  paths_.try_emplace(cgroup_id(mount_.point), mount_.root);
  for (std::vector<std::string> pending{""}; !pending.empty();) {
    const std::string parent = std::move(pending.back());
    pending.pop_back();
    const auto close_folder = [](DIR* folder) { closedir(folder); };
    const std::unique_ptr<DIR, decltype(close_folder)> folder(
        opendir((mount_.point + parent).c_str()));
    if (!folder) continue;
    while (const dirent* entry = readdir(folder.get())) {
      const std::string name = entry->d_name;
      if (entry->d_type != DT_DIR || name == "." || name == "..") continue;
      pending.push_back(parent + "/" + name);
      paths_.try_emplace(entry->d_ino, prefix + pending.back());
    }
  }
}

}  // namespace readlat
