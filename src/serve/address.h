#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/fd.h"

namespace readlat::serve {

/// Where to listen.
struct Address {
  /// Numeric, without brackets.
  std::string host;
  /// 0 for any that is free.
  uint16_t port = 0;

  /// "9436" (on loopback), "localhost:9436", "10.0.0.5:9436" or "[::1]:9436"; else a usage error.
  static Address parse(std::string_view text);

  bool is_ipv6() const { return host.find(':') != std::string::npos; }
  bool is_loopback() const { return host.starts_with("127.") || host == "::1"; }
  std::string text() const;

  /// A socket that listens there. A port of 0 becomes the one that it got.
  Fd listen();
};

}  // namespace readlat::serve
