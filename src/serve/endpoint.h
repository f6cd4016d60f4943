#pragma once

#include <prometheus/counter.h>
#include <prometheus/registry.h>
#include <prometheus/summary.h>

#include <functional>

#include "serve/address.h"
#include "serve/metrics.h"
#include "serve/web_server.h"

namespace readlat::serve {

/// Whether the value of an Accept-Encoding header allows gzip.
bool accepts_gzip(std::string_view header);

/// Serves /metrics from a thread of its own, for as long as it lives. It answers GET and HEAD, with
/// gzip if the client accepts that. A slow client holds up neither the tracing nor other clients,
/// unless all places for clients are taken.
class Endpoint {
 public:
  /// `read` runs for each scrape, one at a time, and is over before anything is sent.
  Endpoint(Address address, std::function<Families()> read);

  /// With the port that it got.
  const Address& address() const { return address_; }

 private:
  HttpAnswer answer(const HttpRequest& request);
  Families collect();

  Address address_;
  std::function<Families()> read_;
  bool failing_ = false;
  /// The figures of the scrapes themselves.
  prometheus::Registry own_;
  prometheus::Counter& bytes_sent_;
  prometheus::Counter& scrapes_;
  prometheus::Summary& microseconds_;
  /// Last, since its thread uses all the others.
  WebServer server_;
};

}  // namespace readlat::serve
