#include "../readlat/commands.h"
#include "base/error.h"

namespace readlat::cli {

int serve_command(const Arguments& /*arguments*/, const Inherited& /*inherited*/) {
  throw Error(
      "this build of readlat has no serve: it is static, or was made without its libraries",
      "Use the .deb, or build with prometheus-cpp-dev, libmicrohttpd-dev and -DREADLAT_SERVE=ON.");
}

}  // namespace readlat::cli
