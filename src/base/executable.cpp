#include "base/executable.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "base/strings.h"

namespace readlat {
namespace {

/// 0, or the errno with which executing `path` would fail.
int executable_status(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return errno == EACCES ? EACCES : ENOENT;
  if (S_ISDIR(status.st_mode)) return EISDIR;
  return access(path.c_str(), X_OK) == 0 ? 0 : errno;
}

}  // namespace

Error cannot_run(const std::string& name, int code) {
  return Error(fmt::format("cannot run '{}': {}", name, describe_errno(code)),
               "Check the command after --.",
               code == ENOENT ? exit_status::kNotFound : exit_status::kNotExecutable);
}

std::string find_executable(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (const int code = executable_status(name)) throw cannot_run(name, code);
    return name;
  }
  const char* search = std::getenv("PATH");
  int code = ENOENT;
  for (const auto folder : split(search != nullptr ? search : "/usr/bin:/bin", ':')) {
    auto path = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
    if (executable_status(path) == 0) return path;
    struct stat status{};
    if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) code = EACCES;
  }
  throw cannot_run(name, code);
}

}  // namespace readlat
