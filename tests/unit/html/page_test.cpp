#include "render/html/scale.h"
#include "unit/explain/cells.h"
#include "unit/saved/made_runs.h"

namespace readlat::test {
namespace {

using model::HeatMap;
using testing::HasSubstr;
using testing::Not;

model::LatencyReport interval_at(int64_t second, double seconds = 1) {
  auto interval = latency_run(info_at("db1", second, seconds, model::Scope::kInterval));
  record(interval, {}, 1000, 2);
  return interval;
}

std::vector<uint64_t> column_counts(const HeatMap& map) {
  std::vector<uint64_t> counts;
  for (const auto& [index, column] : map.columns()) {
    counts.push_back(0);
    for (const auto& [layer, calls] : column.layers) counts.back() += calls.count();
  }
  return counts;
}

TEST(HeatMap, StaysBoundedAndEvenThoughTheFirstIntervalRanLate) {
  HeatMap map;
  for (int second = 0; second < 8192; ++second)
    map.add(interval_at(second, second == 0 ? 1.06 : 1));
  EXPECT_EQ(map.column_ms(), 64'000);
  EXPECT_EQ(column_counts(map), std::vector<uint64_t>(128, 128));
}

TEST(HeatMap, AddsRunsOfOneTimeAndSpendsNoColumnsOnGaps) {
  HeatMap map;
  for (const int second : {0, 1, -1, 0, 86'400}) map.add(interval_at(second));
  EXPECT_EQ(column_counts(map), (std::vector<uint64_t>{2, 4, 2, 2}));
  map.add(interval_at(0, 8));
  EXPECT_EQ(map.column_ms(), 8000);
}

TEST(HeatMap, BoundsItsLayers) {
  HeatMap map;
  for (int i = 0; i < 50; ++i) {
    auto interval = latency_run(info_at("db1"), {}, {std::to_string(i), "fentry"});
    record(interval, {}, 1000);
    map.add(interval);
  }
  EXPECT_EQ(map.columns().at(0).layers.size(), HeatMap::kMaxLayers + 1);
  EXPECT_EQ(column_counts(map), std::vector<uint64_t>{50});
}

TEST(Scale, IsLogarithmic) {
  model::Histogram calls;
  calls.record(1000);
  calls.record(15'999);
  const render::html::Scale scale(calls);
  EXPECT_EQ(scale.at(1000), 0);
  EXPECT_EQ(scale.at(4000), 0.5);
  EXPECT_NEAR(scale.at(10'000), std::log2(10) / 4, 0.001);
}

TEST(Page, DrawsEveryLatencyThatThereIs) {
  for (const uint64_t ns : {uint64_t{0}, uint64_t{1}, uint64_t{9}, uint64_t{1} << 62U}) {
    auto total = latency_run(info_at("db1", 0, 0), {"comm"});
    record(total, {"dd"}, ns);
    auto first = total;
    auto second = total;
    first.info = info_at("db1", 0, 1, model::Scope::kInterval);
    second.info = info_at("db1", 1, 1, model::Scope::kInterval);
    const auto text = written("html", first, second, total);
    const auto body = text.substr(text.find("<main>"), text.find("</main>") - text.find("<main>"));
    EXPECT_THAT(body, HasSubstr("Heat map"));
    EXPECT_THAT(body, Not(testing::ContainsRegex("nan|inf"))) << ns;
  }
}

TEST(Page, SaysWhatTheFiguresAreNot) {
  auto run = latency_run(info_at("db1"), {}, {"read", "tracepoint", "vfs_read", "no kprobes"});
  run.ledger = {.entered = 5, .lost = {{"no_room", 5}}};
  for (const char* words : {"(read for vfs_read): no kprobes", "100% of the calls were lost",
                            "5 no room", "No calls were recorded", "<dd>unknown</dd>"}) {
    EXPECT_THAT(written("html", run), HasSubstr(words));
  }
}

TEST(Page, ListsTheSlowestCalls) {
  auto run = latency_run(info_at("db1"));
  run.slowest = {{.target = vfs_read(),
                  .start_us = 1'000'042,
                  .latency_ns = 5'000'000,
                  .file = "/<a>",
                  .error = "EIO"}};
  const auto text = written("html", run);
  for (const char* cell : {">00:00:01.000042<", ">5.0ms<", ">/&#60;a&#62;<", ">EIO<"}) {
    EXPECT_THAT(text, HasSubstr(cell));
  }
}

TEST(Page, PutsTheVerdictFirstAndSplitsTheTime) {
  auto wait = disk_wait();
  wait.frames.back() = "f<int>";
  const auto text = written("html", report_of({{980, 2 * kUs}, {20, 5 * kMs, wait, "/<u>"}}));
  EXPECT_LT(text.find("The slowest 2.0%"), text.find("Distribution"));
  for (const char* part :
       {R"(<span class="a0" style="width:100.00%")", R"(<span class="a3" style="width:99.98%")",
        "<li>f&#60;int&#62;</li>", "/&#60;u&#62;", "virtio0"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  EXPECT_THAT(text, Not(HasSubstr("<u>")));
}

TEST(Page, CountsTheRowsThatItLeavesOut) {
  auto run = latency_run(info_at("db1"), {"pid"});
  for (int64_t pid = 1; pid <= 1500; ++pid) record(run, {pid}, 1000).bytes = 1 << 20;
  const auto text = written("html", run);
  EXPECT_THAT(text, HasSubstr("the first 1,000 of 1,500 rows"));
  EXPECT_THAT(text, HasSubstr(">1.0MiB<"));
  EXPECT_THAT(text, HasSubstr(">977GiB/s<"));
}

}  // namespace
}  // namespace readlat::test
