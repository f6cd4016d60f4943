#include "containers/monitors.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/file.h"
#include "base/strings.h"
#include "containers/folders.h"

namespace readlat::containers {
namespace {

/// What follows the first `option`; empty if nothing does.
std::string value_after(const std::vector<std::string_view>& words, std::string_view option) {
  const auto found = std::ranges::find(words, option);
  return words.end() - found >= 2 ? std::string(found[1]) : "";
}

}  // namespace

std::multimap<std::string, std::string> bundles_in_arguments(std::string_view cmdline) {
  const auto words = split(cmdline, '\0');
  if (const auto bundle = value_after(words, "-b"); bundle.starts_with('/'))
    return {{value_after(words, "-c"), bundle}};
  const auto id = value_after(words, "-id");
  const auto socket = value_after(words, "-address");
  if (id.empty() || !socket.starts_with('/')) return {};
  // containerd's state is beside its socket. Docker's own containerd has it one folder down.
  const auto beside = socket.substr(0, socket.rfind('/'));
  const auto task = kContainerdTasks + ("/" + value_after(words, "-namespace")) + "/" + id;
  return {{id, beside + task}, {id, beside + "/daemon" + task}};
}

std::multimap<std::string, BundlePlace> bundles_of_monitors(const std::string& root) {
  std::multimap<std::string, BundlePlace> places;
  std::set<FileIdentity> listed;
  for (const auto& pid : folders_in(root + "/proc")) {
    if (!to_unsigned(pid)) continue;
    const auto process = root + "/proc/" + pid;
    const auto comm = read_setting(process + "/comm").value_or("");
    const bool is_shim = comm == "containerd-shim";
    if (!is_shim && comm != "conmon") continue;
    const auto bundles = bundles_in_arguments(try_read_file(process + "/cmdline").value_or(""));
    // Going through another user's /proc/PID takes CAP_SYS_PTRACE, and the plain path does not.
    for (const auto& view : {process + "/root", root}) {
      for (const auto& [id, folder] : bundles) places.insert({id, {view, folder}});
    }
    if (!is_shim || bundles.empty()) continue;
    // A shim runs in the bundle of its first container. It serves the rest of that pod too, whose
    // bundles are beside that one.
    std::error_code hidden;
    const std::string tasks = std::filesystem::read_symlink(process + "/cwd", hidden).parent_path();
    if (hidden) continue;
    const auto view = process + "/root";
    if (const auto folder = file_identity(view + tasks); folder && listed.insert(*folder).second) {
      for (const auto& id : folders_in(view + tasks)) places.insert({id, {view, tasks + "/" + id}});
    }
  }
  return places;
}

}  // namespace readlat::containers
