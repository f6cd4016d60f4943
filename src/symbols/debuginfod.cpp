#include "symbols/debuginfod.h"

#include <elfutils/debuginfod.h>

#include <csignal>
#include <cstdlib>
#include <memory>
#include <optional>

#include "base/error.h"
#include "base/strings.h"
#include "symbols/shared_library.h"

namespace readlat::symbols {
namespace {

/// libdebuginfod is loaded on demand, since it brings curl and some thirty more  libraries.
struct Library {
  static constexpr const char* kName = "libdebuginfod.so.1";
  decltype(&debuginfod_begin) begin = READLAT_LOAD_FUNCTION(kName, debuginfod_begin);
  decltype(&debuginfod_end) end = READLAT_LOAD_FUNCTION(kName, debuginfod_end);
  decltype(&debuginfod_set_progressfn) set_progress =
      READLAT_LOAD_FUNCTION(kName, debuginfod_set_progressfn);
  decltype(&debuginfod_find_debuginfo) find =
      READLAT_LOAD_FUNCTION(kName, debuginfod_find_debuginfo);
};

std::optional<Library>& library() {
  static std::optional<Library> loaded;
  return loaded;
}

/// A run blocks its signals and reads them later, so a download has to look for them.
int is_interrupted(debuginfod_client* /*client*/, long /*done*/, long /*total*/) {
  sigset_t pending;
  sigpending(&pending);
  return int{sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1};
}

}  // namespace

void enable_debuginfod() {
  const char* urls = std::getenv(DEBUGINFOD_URLS_ENV_VAR);
  if (urls == nullptr || trim(urls).empty()) {
    throw Error("--debuginfod needs a server, and DEBUGINFOD_URLS names none",
                "Set it to the server's URL. sudo drops it, unless given "
                "--preserve-env=DEBUGINFOD_URLS.");
  }
  try {
    library().emplace(Library{});
  } catch (const Error&) {
    throw Error(
        "--debuginfod needs elfutils' client, libdebuginfod.so.1, which cannot be loaded",
        "Install it (Debian: libdebuginfod1). readlat-static cannot load it: use the .deb.");
  }
}

bool debuginfod_is_enabled() {
  return library().has_value();
}

Fd download_debug_file(const std::string& build_id) {
  const Library& calls = library().value();
  const std::unique_ptr<debuginfod_client, decltype(calls.end)> client(calls.begin(), calls.end);
  if (!client) throw Error("the client did not start");
  calls.set_progress(client.get(), is_interrupted);
  const int result = calls.find(client.get(), reinterpret_cast<const uint8_t*>(build_id.data()),
                                static_cast<int>(build_id.size()), nullptr);
  if (result >= 0) return Fd(result);
  if (is_interrupted(nullptr, 0, 0) != 0) throw Error("the download was interrupted");
  throw Error(result == -ENOENT ? "no server has it" : describe_errno(-result));
}

}  // namespace readlat::symbols
