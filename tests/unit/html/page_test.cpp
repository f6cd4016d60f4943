#include "model/latency/merge.h"
#include "render/html/document.h"
#include "unit/explain/cells.h"
#include "unit/html/many_rows.h"
#include "unit/saved/made_runs.h"

namespace readlat::test {
namespace {

using model::HeatMap;
using model::Timeline;
using testing::HasSubstr;
using testing::Not;

model::LatencyReport interval_at(int64_t second, double seconds = 1) {
  auto interval = latency_run(info_at("db1", second, seconds, model::Scope::kInterval));
  record(interval, {}, 1000, 2);
  return interval;
}

std::vector<uint64_t> column_counts(const Timeline& timeline) {
  std::vector<uint64_t> counts;
  for (const auto& [index, column] : timeline.columns()) {
    counts.push_back(0);
    for (const auto& [id, cells] : timeline.rows())
      counts.back() += cells.contains(index) ? cells.at(index).count() : 0;
  }
  return counts;
}

/// The part of `page` from `first` up to the next `end`.
std::string part_of(const std::string& page, const std::string& first, const std::string& end) {
  const size_t start = page.find(first);
  return start == std::string::npos ? "" : page.substr(start, page.find(end, start) - start);
}

/// What the page says without its scripts.
std::string body_of(const std::string& page) {
  return part_of(page, "<main>", "<script");
}

TEST(HeatMap, StaysBoundedAndEvenThoughTheFirstIntervalRanLate) {
  HeatMap map;
  for (int second = 0; second < 8192; ++second)
    map.add(interval_at(second, second == 0 ? 1.06 : 1));
  EXPECT_EQ(map.rows().column_ms(), 16'000);
  EXPECT_EQ(column_counts(map.rows()), std::vector<uint64_t>(512, 32));
}

TEST(HeatMap, AddsRunsOfOneTimeAndSpendsNoColumnsOnGaps) {
  HeatMap map;
  for (const int second : {0, 1, -1, 0, 86'400}) map.add(interval_at(second));
  EXPECT_EQ(column_counts(map.rows()), (std::vector<uint64_t>{2, 4, 2, 2}));
  EXPECT_EQ(map.rows().columns().at(0).spans.at(0).ms, 1000);
  map.add(interval_at(0, 8));
  EXPECT_EQ(map.rows().column_ms(), 8000);
}

TEST(HeatMap, KeepsItsColumnsNarrowAroundAStall) {
  HeatMap map;
  for (const auto& interval : {interval_at(0), interval_at(1, 15), interval_at(16)})
    map.add(interval);
  EXPECT_EQ(map.rows().column_ms(), 1000);
  EXPECT_EQ(map.rows().columns().at(8).spans.at(0).ms, 15'000);
  map.add(interval_at(3));  // Of another run, which knows that time better.
  EXPECT_EQ(map.rows().column_ms(), 16'000);
}

TEST(HeatMap, WidensItsColumnsForManyRowsAndLosesNoCall) {
  constexpr size_t kEntries = 5000;
  Timeline timeline(kEntries);
  model::Histogram all;
  for (uint64_t second = 0; second < 100; ++second) {
    auto interval = latency_run(
        info_at("db1", static_cast<int64_t>(second), 1, model::Scope::kInterval), {"pid"});
    for (int64_t pid = 0; pid < 50; ++pid) record(interval, {pid}, 1000 + second * 100);
    interval.ledger.lost["no_room"] = 1;
    timeline.add(interval, interval.by);
    all.merge(interval.total());
    ASSERT_LT(timeline.entries(), 2 * kEntries);
  }
  EXPECT_EQ(timeline.column_ms(), 16'000);
  EXPECT_EQ(timeline.columns().at(0).lost.at("no_room"), 16U);
  EXPECT_EQ(timeline.columns().rbegin()->second.spans.at(0).ms, 4000);
  model::Histogram kept;
  for (const auto& [id, cells] : timeline.rows()) {
    for (const auto& [column, calls] : cells) kept.merge(calls);
  }
  EXPECT_EQ(kept, all);
}

TEST(HeatMap, KeepsItsColumnsForRowsThatEachLastOneInterval) {
  Timeline timeline(100);
  for (int64_t second = 0; second < 200; ++second) {
    auto interval = latency_run(info_at("db1", second, 1, model::Scope::kInterval), {"pid"});
    record(interval, {second}, 1000);
    timeline.add(interval, interval.by);
  }
  EXPECT_EQ(timeline.column_ms(), 1000);
}

TEST(HeatMap, JoinsRowsAsMergedRunsDo) {
  const auto info = info_at("db1", 0, 1, model::Scope::kInterval);
  auto first = latency_run(info, {"pid", "comm"});
  record(first, {1, "dd"}, 1000);
  record(first, {2, "dd"}, 1000);
  auto second = latency_run(info, {"comm"}, {"vfs_read", "kprobe"});
  record(second, {"dd"}, 1000);
  HeatMap map;
  map.add(first);
  map.add(second);
  ASSERT_EQ(map.rows().rows().size(), 1U);
  const model::RowId dd{.target = model::identity_of(vfs_read()), .key = {"dd"}};
  EXPECT_EQ(map.rows().rows().at(dd).at(0).count(), 3U);
}

TEST(Page, IsUnder5MbWith1000RowsAnd600Intervals) {
  const auto page = page_of_many_rows(kDenseRows);
  EXPECT_LT(page.size(), 5'000'000U);
  EXPECT_THAT(body_of(page), HasSubstr("in columns of 1\u00a0s"));
  EXPECT_THAT(body_of(page), HasSubstr("the rows are kept in steps of"));
}

TEST(Page, ListsFewerRowsIfTheirNamesAreVeryLong) {
  auto run = latency_run(info_at("db1"), {"comm", "file"});
  for (int i = 0; i < 900; ++i)
    record(run, {"cat", std::string(4000, '&') + std::to_string(i)}, 1000);
  const auto page = written("html", run);
  EXPECT_LT(page.size(), 5'000'000U);
  EXPECT_THAT(part_of(page, "<h2>By comm, file", "</section>"),
              HasSubstr("of 900 rows. --format json"));
}

TEST(Page, KeepsTextWithinItsData) {
  EXPECT_EQ(render::html::data_block("x", R"(["</script><!--"])"),
            R"(<script type="application/json" data-kind="x">["\u003c/script>\u003c!--"]</script>)"
            "\n");
}

TEST(Page, SaysWhyItLacksCallsOverTime) {
  auto total = latency_run(info_at("db1", 0, 3));
  record(total, {}, 1000, 6);
  EXPECT_THAT(written("html", total), HasSubstr("The run has no intervals. With -i"));
  EXPECT_THAT(written("html", interval_at(0), total), HasSubstr("too short"));
  EXPECT_THAT(written("html", interval_at(0), interval_at(1), total),
              testing::ContainsRegex("intervals hold 4 calls.* The whole run has 6"));
  EXPECT_THAT(written("html", interval_at(0), interval_at(1), interval_at(2), total),
              Not(HasSubstr("The whole run has")));
}

TEST(Page, NeverMixesTargets) {
  auto run = latency_run(info_at("db1"), {"comm"});
  for (uint64_t i = 1; i <= 5; ++i) {
    run.targets.push_back({"f" + std::to_string(i), "fentry"});
    record(run, {"dd"}, i * 1'000'000);
  }
  const auto page = written("html", run);
  EXPECT_THAT(page, HasSubstr("<h2>f5 (fentry) <small>1 call"));
  EXPECT_THAT(page, HasSubstr("5 of the 6 targets had calls"));
  EXPECT_THAT(part_of(page, R"(data-key="1")", R"(data-key="0")"),
              testing::AllOf(HasSubstr(">15ms<"), Not(HasSubstr(">p99<")),
                             HasSubstr("has no percentiles")));
}

TEST(Page, ExplainsOverflowAndLossWhereTheyShow) {
  auto run = latency_run(info_at("db1"), {"comm", "file"});
  record(run, {"tar", "/a"}, 1000);
  EXPECT_THAT(body_of(written("html", run)), Not(HasSubstr("Raise --max-keys")));
  record(run, {"tar", "/b"}, 1000).partial = true;
  run.rows[{.target = vfs_read(), .other = true, .key = {"tar"}}].latency.record(1000);
  for (const char* reason : model::kLossReasons) run.ledger.lost[reason] = 1;
  run.ledger.lost["cut_off"] = 1;
  const auto page = body_of(written("html", run));
  EXPECT_THAT(part_of(page, "<h2>By comm, file", "</section>"),
              testing::AllOf(HasSubstr("went to (other)"), HasSubstr("A + after its calls")));
  // The calls that /b lacks are still among those of tar.
  EXPECT_THAT(part_of(page, R"(data-key="1")", R"(data-key="2")"), HasSubstr(">3</td>"));
  // Some of tar's other files may be /a too.
  EXPECT_THAT(part_of(part_of(page, R"(data-key="2")", "</section>"), ">/a<", "</tr>"),
              HasSubstr(">1+</td>"));
  EXPECT_THAT(
      part_of(rendered({.sources = {run.info}, .latency = run}, "html"), "</header>", "<section"),
      HasSubstr("too many keys, so 1 call went to (other)"));
  EXPECT_THAT(page,
              HasSubstr("1 call</b> (too deep): they were nested too deep. Raise --max-depth."));
  EXPECT_THAT(page, Not(HasSubstr("does not know the reason")));
}

TEST(Page, TotalsHaveTheRowsThatItLeavesOut) {
  auto run = latency_run(info_at("db1"), {"comm", "pid"});
  for (int64_t pid = 1; pid <= 1500; ++pid)
    record(run, {pid > 400 ? "late" : "early", pid}, 1000, 2);
  EXPECT_THAT(part_of(written("html", run), ">late<", "</tr>"),
              testing::AllOf(HasSubstr(">2,200<"), HasSubstr(">2.2ms<"), HasSubstr(">1,100<")));
}

TEST(Page, HoldsEveryLatencyThatThereIs) {
  for (const uint64_t ns : {uint64_t{0}, uint64_t{1}, uint64_t{9}, uint64_t{1} << 62U}) {
    auto total = latency_run(info_at("db1", 0, 0), {"comm"});
    record(total, {"dd"}, ns);
    auto first = total;
    auto second = total;
    first.info = info_at("db1", 0, 1, model::Scope::kInterval);
    second.info = info_at("db1", 1, 1, model::Scope::kInterval);
    const auto body = body_of(written("html", first, second, total));
    EXPECT_THAT(body, HasSubstr("Over time"));
    EXPECT_THAT(body, Not(testing::ContainsRegex("nan|inf"))) << ns;
  }
}

TEST(Page, SaysWhatTheFiguresAreNot) {
  auto run = latency_run(info_at("db1"), {}, {"read", "tracepoint", "vfs_read", "no kprobes"});
  run.ledger = {.entered = 5, .lost = {{"no_room", 5}}};
  for (const char* words : {"(read for vfs_read): no kprobes", "100% of the calls were lost",
                            "(no room)", "No calls were recorded", "<dd>unknown</dd>"}) {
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
