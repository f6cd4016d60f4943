#include "events/files.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"

namespace readlat::events {

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  const auto close_folder = [](DIR* folder) { closedir(folder); };
  const std::unique_ptr<DIR, decltype(close_folder)> folder(opendir(path.c_str()));
  if (!folder) return names;
  while (const dirent* entry = readdir(folder.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

std::optional<std::string> read_value(const std::string& path) {
  // What sysfs holds. A folder of the user's that stands in for it may hold anything.
  constexpr uint64_t kMaxBytes = 64 << 10U;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode)) return std::nullopt;
  if (!S_ISREG(status.st_mode)) throw Error(path + " is not a regular file", "Remove it.");
  const auto content = try_read_file(path, kMaxBytes);
  if (!content && errno == EFBIG) throw Error(over_limit(path, kMaxBytes), "It takes one line.");
  if (!content) return std::nullopt;
  return std::string(trim(without_byte_order_mark(*content)));
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

}  // namespace readlat::events
