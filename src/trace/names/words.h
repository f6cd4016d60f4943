#pragma once

#include <optional>
#include <string>
#include <vector>

/// The words that the tracer's messages and reports share.
namespace readlat::trace {

/// "ENOENT", including the kernel's own, such as "ERESTARTSYS".
std::string errno_name(int code);

/// By file_type, without TYPE_NONE: "reg", "dir", "pipe" ...
const std::vector<std::string>& file_type_names();

std::optional<std::string> file_type_name(unsigned type);

}  // namespace readlat::trace
