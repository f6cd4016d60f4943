#include "serve/endpoint.h"

#include <prometheus/text_serializer.h>

#include <chrono>
#include <utility>

#include "base/console.h"
#include "base/strings.h"
#include "render/stacks/gzip.h"

namespace readlat::serve {
namespace {

constexpr std::pair kPlainText{"Content-Type", "text/plain; charset=utf-8"};

}  // namespace

bool accepts_gzip(std::string_view header) {
  const auto lower = to_lower(header);
  for (const auto entry : split(lower, ',')) {
    const auto parts = split(entry, ';');
    if (trim(parts.front()) != "gzip") continue;
    // A quality of 0, which may be written 0.000, is a refusal.
    const auto quality = trim(parts.back());
    return !quality.starts_with("q=") ||
           quality.find_first_of("123456789") != std::string_view::npos;
  }
  return false;
}

Endpoint::Endpoint(Address address, std::function<Families()> read)
    : address_(std::move(address)),
      read_(std::move(read)),
      bytes_sent_(prometheus::BuildCounter()
                      .Name("exposer_transferred_bytes_total")
                      .Help("The size of the answers to scrapes.")
                      .Register(own_)
                      .Add({})),
      scrapes_(prometheus::BuildCounter()
                   .Name("exposer_scrapes_total")
                   .Help("The scrapes before this one.")
                   .Register(own_)
                   .Add({})),
      microseconds_(
          prometheus::BuildSummary()
              .Name("exposer_request_latencies")
              .Help("How long the answers to scrapes took to make, in microseconds.")
              .Register(own_)
              .Add({}, prometheus::Summary::Quantiles{{0.5, 0.05}, {0.9, 0.01}, {0.99, 0.001}})),
      server_(address_.listen(), [this](const HttpRequest& request) { return answer(request); }) {}

Families Endpoint::collect() {
  Families families = own_.Collect();
  bool failed = false;
  try {
    std::ranges::move(read_(), std::back_inserter(families));
  } catch (const std::exception& error) {
    failed = true;
    if (!failing_) warn(std::string("a scrape got no figures: ") + error.what());
  }
  failing_ = failed;
  families.push_back({"readlat_read_failed",
                      "1 if this scrape could not read the kernel's maps.",
                      prometheus::MetricType::Gauge,
                      {{.gauge = {failed ? 1.0 : 0.0}}}});
  return families;
}

HttpAnswer Endpoint::answer(const HttpRequest& request) {
  if (request.path != "/metrics" && !request.path.starts_with("/metrics/"))
    return {404, {kPlainText}, "The metrics are at /metrics.\n"};
  if (request.method != "GET" && request.method != "HEAD")
    return {405, {kPlainText, {"Allow", "GET, HEAD"}}, "Use GET.\n"};

  const auto start = std::chrono::steady_clock::now();
  HttpAnswer answer{.headers = {kPlainText, {"Vary", "Accept-Encoding"}},
                    .body = prometheus::TextSerializer().Serialize(collect())};
  if (accepts_gzip(request.accept_encoding)) {
    answer.body = render::gzip(answer.body);
    answer.headers.emplace_back("Content-Encoding", "gzip");
  }
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
  microseconds_.Observe(taken.count());
  scrapes_.Increment();
  if (request.method == "GET") bytes_sent_.Increment(static_cast<double>(answer.body.size()));
  return answer;
}

}  // namespace readlat::serve
