#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace readlat {

/// Far more than any file of /proc or /etc holds.
constexpr uint64_t kMaxReadBytes = uint64_t{256} << 20U;

/// The whole file, or nothing, with errno set: to EFBIG past `max_bytes`.
std::optional<std::string> try_read_file(const std::string& path,
                                         uint64_t max_bytes = kMaxReadBytes);

/// The size of a regular file, and 0 for any other.
uint64_t size_of(int fd);

/// "NAME is larger than the limit of 1 MiB".
std::string over_limit(const std::string& name, uint64_t max_bytes);

/// For a file that a library is to read, which a pipe would hang: throws unless it is a regular
/// file within the limit. The errors start with `option`. One that does not exist passes.
void check_input_file(const std::string& option, const std::string& path, uint64_t max_bytes);

std::string read_file(const std::string& path);

/// A one-line file of /proc or /sys, without the white space around it.
std::optional<std::string> read_setting(const std::string& path);

bool path_exists(const std::string& path);

}  // namespace readlat
