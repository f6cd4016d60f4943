#pragma once

#include "trace/spec/request.h"

namespace readlat::trace {

/// What the programs need to know to filter files. Throws usage errors.
file_settings make_file_settings(const Request& request);

/// In these globs a star matches slashes too. One without a slash is for the last part of a path,
/// one that ends in a slash is for all below, and a relative one starts in `folder`.
/// Returns how many words of `set` are in use.
unsigned compile_globs(const std::vector<std::string>& globs, const std::string& folder,
                       glob_set& set);

}  // namespace readlat::trace
