#include "base/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <array>

#include "base/error.h"
#include "base/fd.h"
#include "base/strings.h"

namespace readlat {

std::optional<std::string> try_read_file(const std::string& path, uint64_t max_bytes) {
  const Fd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd) return std::nullopt;
  std::string content;
  std::array<char, 32768> chunk;
  while (content.size() <= max_bytes) {
    const ssize_t size = read(fd.get(), chunk.data(), chunk.size());
    if (size == 0) return content;
    if (size > 0) {
      content.append(chunk.data(), static_cast<size_t>(size));
    } else if (errno != EINTR) {
      return std::nullopt;
    }
  }
  errno = EFBIG;
  return std::nullopt;
}

uint64_t size_of(int fd) {
  struct stat status{};
  return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

std::string over_limit(const std::string& name, uint64_t max_bytes) {
  const char* unit = "bytes";
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (max_bytes % 1024 != 0) break;
    max_bytes /= 1024;
    unit = larger;
  }
  return fmt::format("{} is larger than the limit of {} {}", name, max_bytes, unit);
}

void check_input_file(const std::string& option, const std::string& path, uint64_t max_bytes) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return;
  if (!S_ISREG(status.st_mode)) {
    throw Error(fmt::format("{}: {} is not a regular file", option, path),
                "Give a file, and not a folder, a pipe or a device.");
  }
  if (static_cast<uint64_t>(status.st_size) > max_bytes)
    throw Error(option + ": " + over_limit(path, max_bytes), "Check that it is the right file.");
}

std::string read_file(const std::string& path) {
  auto content = try_read_file(path);
  if (content) return std::move(*content);
  const int code = errno;
  throw os_error("cannot read " + path, code);
}

std::optional<std::string> read_setting(const std::string& path) {
  const auto content = try_read_file(path);
  if (!content) return std::nullopt;
  return std::string(trim(*content));
}

bool path_exists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

}  // namespace readlat
