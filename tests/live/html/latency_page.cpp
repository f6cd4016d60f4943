#include "latency_page.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/units.h"
#include "recorded.h"

namespace readlat::test {
namespace {

Json report_of(Bursts bursts, const std::string& keys) {
  for (auto& burst : bursts) burst.interval = 0;
  return reported_rows(saved_run(bursts, 1), keys);
}

std::string time_in(const Json& row, const char* field) {
  return format_ns(row.at(field));
}

}  // namespace

void LatencyPageTest::open_shop() {
  static const auto page = page_of({saved_run(shop(), kShopIntervals)});
  open(page);
}

void LatencyPageTest::expect_summary_of(const Bursts& bursts) {
  const Json all = report_of(bursts, "none").at(0);
  const Texts percentiles{"p50 " + time_in(all, "p50_ns"), "p90 " + time_in(all, "p90_ns"),
                          "p99 " + time_in(all, "p99_ns"), "p99.9 " + time_in(all, "p999_ns")};
  EXPECT_THAT(text("section:has(.summary) h2 small"),
              testing::StartsWith(format_count(all.at("count"), "call")));
  EXPECT_THAT(texts(".summary .tiles div"),
              testing::IsSupersetOf(percentiles + Texts{"mean " + time_in(all, "mean_ns"),
                                                        "total " + time_in(all, "sum_ns")}));
  EXPECT_THAT(texts(".summary .histogram .flag"), testing::UnorderedElementsAreArray(percentiles));
}

void LatencyPageTest::expect_table_of(const Bursts& bursts, const std::string& table,
                                      const Texts& keys) {
  std::vector<Cells> expected;
  for (const auto& row : report_of(bursts, fmt::to_string(fmt::join(keys, ",")))) {
    Cells cells{{"calls", format_count(row.at("count"))},
                {"total", time_in(row, "sum_ns")},
                {"p50", time_in(row, "p50_ns")},
                {"p99", time_in(row, "p99_ns")}};
    for (const auto& name : keys) cells[name] = row.at("key").at(name);
    expected.push_back(cells);
  }
  auto shown = rows(table);
  for (auto& row : shown) {
    std::erase_if(row, [&](auto& cell) { return !expected.at(0).contains(cell.first); });
  }
  EXPECT_THAT(shown, testing::UnorderedElementsAreArray(expected));
}

}  // namespace readlat::test
