#include "containers/folders.h"

#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

namespace readlat::containers {

std::vector<std::string> folders_in(const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::end(entry);
       entry.increment(error)) {
    std::error_code gone;
    if (!entry->is_symlink(gone) && entry->is_directory(gone))
      names.push_back(entry->path().filename());
  }
  errno = error.value();
  return names;
}

std::optional<FileIdentity> file_identity(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileIdentity{status.st_dev, status.st_ino};
}

}  // namespace readlat::containers
