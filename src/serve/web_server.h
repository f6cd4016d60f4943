#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fd.h"

namespace readlat::serve {

struct HttpRequest {
  std::string_view method;
  std::string_view path;
  std::string_view accept_encoding;
};

struct HttpAnswer {
  unsigned status = 200;
  std::vector<std::pair<const char*, const char*>> headers;
  std::string body;
};

/// libmicrohttpd, on one thread of its own that waits for no client. The library brings GnuTLS with
/// it, so it is loaded only by the runs that serve.
class WebServer {
 public:
  using Handler = std::function<HttpAnswer(const HttpRequest&)>;

  WebServer(Fd listener, Handler handler);
  WebServer(const WebServer&) = delete;
  WebServer& operator=(const WebServer&) = delete;
  /// Drops the clients that are still there.
  ~WebServer();

 private:
  struct Daemon;

  std::unique_ptr<Daemon> daemon_;
};

}  // namespace readlat::serve
