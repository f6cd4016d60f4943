#include "made_up.h"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <ranges>

#include "abi/bucket.h"
#include "base/units.h"
#include "recorded.h"

namespace readlat::test {
namespace {

constexpr int64_t kStartMs = 1'767'323'040'000;  // 2026-01-02T03:04:00Z

constexpr const char* kTargetFields = R"("target":"read","backend":"tracepoint")";

/// The least time that falls in `bucket` or a later one.
uint64_t first_ns_of(uint64_t bucket) {
  return *std::ranges::partition_point(std::views::iota(0ULL, BUCKET_LAST_MIN_NS),
                                       [&](uint64_t ns) { return bucket_of(ns) < bucket; });
}

struct Sums {
  uint64_t count = 0, sum = 0, min = UINT64_MAX, max = 0;
  std::map<uint64_t, uint64_t> buckets;
};

/// A large run would take seconds to build as Json objects.
std::string figures_text(const Sums& sums) {
  static std::map<uint64_t, std::string> edges;
  std::string buckets;
  for (const auto& [bucket, count] : sums.buckets) {
    auto& known = edges[bucket];
    if (known.empty()) {
      known = fmt::format(R"("min":{},"max":{})", first_ns_of(bucket), first_ns_of(bucket + 1) - 1);
    }
    buckets += fmt::format(R"({}{{{},"count":{}}})", buckets.empty() ? "" : ",", known, count);
  }
  return fmt::format(R"("count":{},"sum_ns":{},"min_ns":{},"max_ns":{},"buckets":[{}])", sums.count,
                     sums.sum, sums.min, sums.max, buckets);
}

std::string saved_line(const Bursts& bursts, const char* scope, double start, double seconds,
                       const std::string& host) {
  std::map<std::string, Sums> by_row;
  uint64_t all = 0;
  for (const auto& burst : bursts) {
    auto& sums = by_row[fmt::format(R"({},"key":{{"comm":{},"file":{}}})", kTargetFields,
                                    Json(burst.comm).dump(), Json(burst.file).dump())];
    sums.count += burst.count;
    sums.sum += burst.count * burst.ns;
    sums.min = std::min(sums.min, burst.ns);
    sums.max = std::max(sums.max, burst.ns);
    sums.buckets[bucket_of(burst.ns)] += burst.count;
    all += burst.count;
  }
  std::string rows;
  for (const auto& [names, sums] : by_row) {
    rows += fmt::format("{}{{{},{}}}", rows.empty() ? "" : ",", names, figures_text(sums));
  }
  return fmt::format(
      R"({{"format":1,"kind":"latency","scope":"{0}","host":"{1}","kernel":"6.1.0","start":"{2}",)"
      R"("seconds":{3},"run":"{6:016x}","targets":[{{{7}}}],"by":["comm","file"],)"
      R"("rows":[{4}],"ledger":{{"entered":{5},"recorded":{5},)"
      R"("in_flight":0,"lost":{{}},"unmatched_returns":0}}}})"
      "\n",
      scope, host, format_utc(kStartMs + std::llround(1000 * start)), seconds, rows, all,
      std::hash<std::string>()(host), kTargetFields);
}

std::string counters_line(uint64_t faults, const char* scope, size_t start, size_t seconds) {
  return fmt::format(
      R"({{"format":1,"kind":"counters","scope":"{0}","host":"db1","kernel":"6.1.0","start":"{1}",)"
      R"("seconds":{2},"subject":"app","rows":[{{"event":"page-faults","status":"counted",)"
      R"("value":{3},"raw":{3},"enabled_ns":{2}000000000,"running_ns":{2}000000000}}]}})"
      "\n",
      scope, format_utc(kStartMs + static_cast<int64_t>(1000 * start)), seconds, faults);
}

}  // namespace

std::string saved_run(const Bursts& bursts, int intervals, const std::string& host) {
  return saved_run(bursts, std::vector<double>(static_cast<size_t>(intervals), 1), host);
}

std::string saved_run(const Bursts& bursts, const std::vector<double>& seconds,
                      const std::string& host) {
  std::map<int, Bursts> by_interval;
  for (const auto& burst : bursts) by_interval[burst.interval].push_back(burst);
  std::string lines;
  double start = 0;
  for (int i = 0; const double length : seconds) {
    lines += saved_line(by_interval[i++], "interval", start, length, host);
    start += length;
  }
  return lines + saved_line(bursts, "total", 0, start, host);
}

std::string saved_counters(const std::vector<uint64_t>& faults) {
  std::string lines;
  uint64_t all = 0;
  for (size_t i = 0; i < faults.size(); ++i) {
    lines += counters_line(faults[i], "interval", 2 * i, 2);
    all += faults[i];
  }
  return lines + counters_line(all, "total", 0, 2 * faults.size());
}

Bursts only(Bursts bursts, const std::function<bool(const Burst&)>& keep) {
  std::erase_if(bursts, std::not_fn(keep));
  return bursts;
}

Bursts shop() {
  Bursts bursts{{5, "backup", "/db/orders", 300'000'000, 3},
                {8, kMarkup, std::string("/tmp/") + kLongMarkup, 40'000, 7}};
  for (int i = 0; i < kShopIntervals; ++i) {
    const auto growth = static_cast<uint64_t>(i);
    for (uint64_t table = 1; table <= 8; ++table) {
      const auto file = fmt::format("/db/table{}", table);
      bursts.push_back({i, "postgres", file, 9'000 * table, 700 + 10 * growth});
      bursts.push_back({i, "postgres", file, 1'100'000, table});
    }
    bursts.push_back({i, "postgres", "/db/orders", 150'000, 400});
    bursts.push_back({i, "nginx", "/www/index.html", 1'500, 20'000 + 1'000 * growth});
    bursts.push_back({i, "nginx", "/www/static/images/products/large/teapot.png", 5'000, 900});
    if (i >= 4 && i <= 6) bursts.push_back({i, "backup", "/db/orders", 20'000'000, 20});
  }
  return bursts;
}

Bursts crowd() {
  constexpr int kPeriod = 20;
  Bursts bursts;
  for (int i = 0; i < kCrowdIntervals; ++i) {
    for (int row = i % kPeriod; row < kCrowdRows; row += kPeriod) {
      bursts.push_back({i, fmt::format("app{}", row % 40), fmt::format("/data/file{}", row),
                        static_cast<uint64_t>(1'000 + 37 * row) << (i % 7),
                        static_cast<uint64_t>(1 + (row + i) % 90)});
    }
  }
  return bursts;
}

}  // namespace readlat::test
