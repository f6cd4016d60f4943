#include "serve/web_server.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <microhttpd.h>

#include "base/error.h"

namespace readlat::serve {
namespace {

/// Each may keep a whole answer in memory, until it is done or has been silent for the timeout.
constexpr unsigned kMaxClients = 32;
constexpr unsigned kTimeoutSeconds = 5;

void* load_library() {
  if (void* loaded = dlopen("libmicrohttpd.so.12", RTLD_NOW | RTLD_LOCAL)) return loaded;
  throw Error(fmt::format("readlat serve needs libmicrohttpd: {}", dlerror()),
              "Install it (Debian: libmicrohttpd12).");
}

}  // namespace

struct WebServer::Daemon {
  Handler handler;
  MHD_Daemon* running = nullptr;

  void* library = load_library();
#define MHD_CALL(name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))
  decltype(&MHD_start_daemon) start = MHD_CALL(MHD_start_daemon);
  decltype(&MHD_stop_daemon) stop = MHD_CALL(MHD_stop_daemon);
  decltype(&MHD_lookup_connection_value) look_up = MHD_CALL(MHD_lookup_connection_value);
  decltype(&MHD_create_response_from_buffer) make_response =
      MHD_CALL(MHD_create_response_from_buffer);
  decltype(&MHD_add_response_header) add_header = MHD_CALL(MHD_add_response_header);
  decltype(&MHD_queue_response) queue = MHD_CALL(MHD_queue_response);
  decltype(&MHD_destroy_response) release = MHD_CALL(MHD_destroy_response);
#undef MHD_CALL

  MHD_Result respond(MHD_Connection* client, const char* path, const char* method) const {
    const char* encodings = look_up(client, MHD_HEADER_KIND, MHD_HTTP_HEADER_ACCEPT_ENCODING);
    auto answer = handler({method, path, encodings != nullptr ? encodings : ""});
    auto* response = make_response(answer.body.size(), answer.body.data(), MHD_RESPMEM_MUST_COPY);
    if (response == nullptr) return MHD_NO;
    answer.headers.emplace_back(MHD_HTTP_HEADER_CONNECTION, "close");
    for (const auto& [name, value] : answer.headers) add_header(response, name, value);
    const MHD_Result result = queue(client, answer.status, response);
    release(response);
    return result;
  }

  static MHD_Result on_request(void* self, MHD_Connection* client, const char* path,
                               const char* method, const char* /*version*/, const char* /*upload*/,
                               size_t* /*upload_size*/, void** /*state*/) {
    // An exception may not pass through the library, which is in C.
    try {
      return static_cast<const Daemon*>(self)->respond(client, path, method);
    } catch (const std::exception&) {
      return MHD_NO;
    }
  }
};

WebServer::WebServer(Fd listener, Handler handler)
    : daemon_(std::make_unique<Daemon>(Daemon{std::move(handler)})) {
  // The thread stops accepting while it is full, and MHD_USE_ITC can wake it even then.
  daemon_->running = daemon_->start(
      MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr, nullptr, &Daemon::on_request,
      daemon_.get(), MHD_OPTION_LISTEN_SOCKET, listener.release(), MHD_OPTION_CONNECTION_LIMIT,
      kMaxClients, MHD_OPTION_CONNECTION_TIMEOUT, kTimeoutSeconds, MHD_OPTION_END);
  if (daemon_->running == nullptr)
    throw Error("the web server did not start",
                "Check the limits on threads, descriptors and memory.");
}

WebServer::~WebServer() {
  daemon_->stop(daemon_->running);
}

}  // namespace readlat::serve
