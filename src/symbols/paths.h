#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "base/fd.h"

/// Paths as another process sees them. A `root` is like "/proc/12/root", or empty for readlat's
/// own.
namespace readlat::symbols {

/// "/proc/12/`entry`", through a thread of the process that is alive.
std::string proc_path(pid_t pid, std::string_view entry);

/// Whether readlat lacks the right to see which files the process has mapped.
bool hides_its_files(pid_t pid);

/// The root with which `path` starts.
std::string root_in(std::string_view path);

/// Empty if `path` is no symbolic link.
std::string read_link(const std::string& path);

/// The path under `root` without links or dots, as far as it exists. The kernel would follow an
/// absolute link out of the root.
std::string real_path(const std::string& root, const std::string& path);

/// As open_regular_file(), with links followed inside `root`.
Fd open_under(const std::string& root, const std::string& path);

/// What follows the last slash.
std::string_view base_name(std::string_view path);

/// What precedes the last slash; "." if there is none.
std::string folder_of(std::string_view path);

}  // namespace readlat::symbols
