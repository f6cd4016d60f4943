#pragma once

#include <string>

#include "base/fd.h"

/// Debug files from the servers in DEBUGINFOD_URLS, through elfutils' client.
namespace readlat::symbols {

/// Until this is called, no server is asked, and the client is not even loaded. Throws if there is
/// no client or no server.
void enable_debuginfod();

bool debuginfod_is_enabled();

/// The debug file, from the client's cache or a server. `build_id` is raw bytes. Throws an Error
/// whose text is the reason.
Fd download_debug_file(const std::string& build_id);

}  // namespace readlat::symbols
