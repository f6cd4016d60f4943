#include "serve/address.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/strings.h"

namespace readlat::serve {
namespace {

/// In its usual spelling; empty if it is no address of this family.
std::string canonical(int family, std::string_view host) {
  in6_addr bytes{};
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (inet_pton(family, std::string(host).c_str(), &bytes) != 1) return {};
  return inet_ntop(family, &bytes, text.data(), text.size());
}

/// None on failure, with errno set. `address` gains the port.
template <class SocketAddress>
Fd listen_at(int family, SocketAddress& address) {
  Fd listener(socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!listener) return listener;
  const int on = 1;
  setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const bool listens = bind(listener.get(), generic, size) == 0 &&
                       ::listen(listener.get(), SOMAXCONN) == 0 &&
                       getsockname(listener.get(), generic, &size) == 0;
  return listens ? std::move(listener) : Fd();
}

Error listen_error(const Address& address, int code) {
  const char* remedy = "Choose another address or port with --listen.";
  if (code == EACCES)
    remedy = "readlat listens after it has dropped its privileges. Choose a port above 1023.";
  if (code == EAFNOSUPPORT) remedy = "This kernel has no IPv6. Choose an IPv4 address.";
  return os_error("cannot listen on " + address.text(), code, remedy);
}

}  // namespace

Address Address::parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  const bool has_host = colon != std::string_view::npos;
  std::string_view host = has_host ? text.substr(0, colon) : "localhost";
  if (host == "localhost") host = "127.0.0.1";
  const auto port = to_unsigned(has_host ? text.substr(colon + 1) : text);
  const auto numeric = host.starts_with('[') && host.ends_with(']')
                           ? canonical(AF_INET6, host.substr(1, host.size() - 2))
                           : canonical(AF_INET, host);
  if (numeric.empty() || !port || *port > UINT16_MAX) {
    throw usage_error(
        fmt::format("--listen: '{}' is not a numeric address and a port", text),
        "Write it like 127.0.0.1:9436 or [::1]:9436; 0.0.0.0:9436 is every interface.");
  }
  return {numeric, static_cast<uint16_t>(*port)};
}

std::string Address::text() const {
  return fmt::format("{}:{}", is_ipv6() ? "[" + host + "]" : host, port);
}

Fd Address::listen() {
  sockaddr_in6 six{.sin6_family = AF_INET6, .sin6_port = htons(port)};
  sockaddr_in four{.sin_family = AF_INET, .sin_port = htons(port)};
  inet_pton(AF_INET6, host.c_str(), &six.sin6_addr);
  inet_pton(AF_INET, host.c_str(), &four.sin_addr);
  Fd listener = is_ipv6() ? listen_at(AF_INET6, six) : listen_at(AF_INET, four);
  if (!listener) throw listen_error(*this, errno);
  port = ntohs(is_ipv6() ? six.sin6_port : four.sin_port);
  return listener;
}

}  // namespace readlat::serve
