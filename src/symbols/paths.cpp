#include "symbols/paths.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <climits>

#include "base/process.h"
#include "base/strings.h"
#include "symbols/elf_image.h"

namespace readlat::symbols {

std::string proc_path(pid_t pid, std::string_view entry) {
  return fmt::format("/proc/{}/{}", live_thread(pid), entry);
}

bool hides_its_files(pid_t pid) {
  return !Fd(open(proc_path(pid, "maps").c_str(), O_RDONLY | O_CLOEXEC)) && errno == EACCES;
}

std::string root_in(std::string_view path) {
  const auto parts = split(path, '/');
  const bool rooted =
      parts.size() > 4 && path.starts_with("/proc/") && to_unsigned(parts[2]) && parts[3] == "root";
  return rooted ? fmt::format("/proc/{}/root", parts[2]) : "";
}

std::string read_link(const std::string& path) {
  std::array<char, PATH_MAX> target{};
  return readlink(path.c_str(), target.data(), target.size() - 1) > 0 ? target.data() : "";
}

std::string real_path(const std::string& root, const std::string& path) {
  constexpr int kMaxLinks = 40;  // The kernel's limit.
  std::string done;
  std::string rest = path.starts_with('/') ? path : read_link("/proc/self/cwd") + "/" + path;
  for (int links = 0; !rest.empty();) {
    const std::string part = rest.substr(0, rest.find('/'));
    rest.erase(0, part.size() + 1);
    if (part == "..") done.erase(std::min(done.rfind('/'), done.size()));
    if (part.empty() || part == "." || part == "..") continue;
    const std::string next = fmt::format("{}/{}", done, part);
    const std::string target = links < kMaxLinks ? read_link(root + next) : "";
    if (target.empty()) {
      done = next;
      continue;
    }
    ++links;
    if (target.starts_with('/')) done.clear();
    rest.insert(0, target + "/");
  }
  return done;
}

Fd open_under(const std::string& root, const std::string& path) {
  return open_regular_file(root.empty() ? path : root + real_path(root, path));
}

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string folder_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == path.npos ? "." : std::string(path.substr(0, slash));
}

}  // namespace readlat::symbols
