// A latency report on terminals of several sizes, and off one.
#include <gmock/gmock.h>

#include "../explain/cells.h"
#include "base/strings.h"
#include "render/formats.h"
#include "render/text/call_lines.h"
#include "render/text/latency.h"

namespace readlat::test {
namespace {

using model::LatencyReport;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr Terminal kSmall{80, 24};
constexpr Terminal kTall{80, 200};

size_t occurrences(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != text.npos; ++at) ++count;
  return count;
}

/// Every chart has one full bar.
size_t charts_in(const std::string& text) {
  return occurrences(text, "@|\n");
}

/// The report's text. The test fails if a line of it is too wide.
std::string on(const Terminal& terminal, const LatencyReport& report,
               std::optional<size_t> charts = {}) {
  auto text = render::latency_text(report, {.charts = charts, .terminal = terminal});
  for (const auto line : split(text, '\n'))
    EXPECT_LE(display_width(line), terminal.columns) << text;
  return text;
}

/// What is still in view above the prompt.
std::string in_view(const Terminal& terminal, std::string text) {
  while (terminal.lines_of(text) >= terminal.lines) text.erase(0, text.find('\n') + 1);
  return text;
}

model::Row plain_row(uint64_t count, uint64_t ns) {
  model::Row row;
  row.latency.record(ns, count);
  if (count > 1) row.latency.record(40 * ns);
  return row;
}

/// A report with a row for each name. The first has the most time.
LatencyReport by_key(const std::string& key, const std::vector<std::string>& names) {
  const model::Target target{"vfs_read", "fentry"};
  LatencyReport report{.targets = {target}, .by = {key}};
  for (size_t i = 0; i < names.size(); ++i)
    report.rows[{target, false, {names[i]}}] = plain_row(1000 - i, 100 * kUs - i * 5 * kUs);
  return report;
}

LatencyReport programs(size_t count) {
  std::vector<std::string> names(count);
  for (size_t i = 0; i < count; ++i) names[i] = "app" + std::to_string(i);
  return by_key("comm", names);
}

TEST(Layout, DrawsAsManyChartsAsFit) {
  const auto report = programs(12);
  std::set<size_t> counts;
  for (size_t lines = 20; lines < 80; ++lines) {
    const Terminal terminal{80, lines};
    const auto text = on(terminal, report);
    EXPECT_LT(terminal.lines_of(text), lines) << text;
    counts.insert(charts_in(text));
  }
  EXPECT_THAT(counts, testing::ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(on(kSmall, report),
              AllOf(ContainsRegex("of tail  10us .* 10ms\napp0 .* @ +\\.\n"),
                    HasSubstr("and 2 more rows"), HasSubstr("\nof tail: the row's share of the")));
}

TEST(Layout, DrawsNoChartForFewCallsLittleTimeOrAnInterval) {
  auto report = programs(1);
  report.rows[{report.targets[0], false, {"rare"}}] = plain_row(2, 50 * kMs);
  report.rows[{report.targets[0], false, {"quick"}}] = plain_row(5000, kUs);
  report.rows.begin()->second = plain_row(1000, kMs);
  const auto text = on(kTall, report);
  EXPECT_EQ(charts_in(text), 1U);
  EXPECT_THAT(text, HasSubstr("\napp0: 1,001 calls\n"));
  report.info.scope = model::Scope::kInterval;
  EXPECT_EQ(charts_in(on(kTall, report)), 0U);
}

TEST(Layout, ChartsAreAsManyAsAskedAndTheTableStaysInView) {
  const auto report = programs(6);
  for (const size_t charts : {0, 1, 5, 9}) {
    const auto text = on(kSmall, report, charts);
    EXPECT_EQ(charts_in(text), std::min<size_t>(charts, 6));
    EXPECT_THAT(in_view(kSmall, text), ContainsRegex("comm +calls"));
    EXPECT_EQ(charts_in(render::latency_text(report, {.charts = charts})), charts_in(text));
  }
}

TEST(Layout, OneRowKeepsItsChart) {
  auto report = report_of({{3, kUs}, {1, 900 * kMs}});
  report.rows.begin()->second.breakdown.reset();
  EXPECT_EQ(charts_in(on(kSmall, report)), 1U);
  EXPECT_EQ(charts_in(on({50, 24}, report)), 1U);
  EXPECT_THAT(on(kSmall, report, 0), AllOf(ContainsRegex("max  1us .* 1s\n"), Not(HasSubstr("|"))));
}

TEST(Layout, PipesAndFixedUnitsGetEveryChartAndColumn) {
  auto report = programs(5);
  for (auto& [id, row] : report.rows) row = plain_row(1, kUs);
  const auto piped = render::latency_text(report, {});
  EXPECT_EQ(charts_in(piped), 5U);
  EXPECT_THAT(piped, HasSubstr("comm  calls  total    p50    p99    max  of tail\n"
                               "app0      1  1.0us  1.0us  1.0us  1.0us        -\n"));
  EXPECT_THAT(on(kSmall, report), Not(HasSubstr("of tail")));

  for (const auto unit : {render::ChartUnit::kMicroseconds, render::ChartUnit::kMilliseconds}) {
    std::string text;
    const auto writer = render::kTextWriter({.unit = unit}, [&](auto part) { text += part; });
    writer->fit_to(kSmall);
    writer->write(report);
    EXPECT_EQ(text, render::latency_text(report, {.unit = unit}));
  }
}

TEST(Layout, SubstitutesReadAsOneAnswer) {
  LatencyReport report{.by = {"comm"}};
  for (const char* call : {"read", "pread64"}) {
    report.targets.push_back({call, "tracepoint", "vfs_read", "no fentry or kprobes here"});
    report.rows[{report.targets.back(), false, {"tar"}}] = plain_row(9, kUs);
  }
  report.rows[{report.targets.back(), false, {"db"}}] = plain_row(1, kUs);
  const auto text = on(kSmall, report);
  EXPECT_THAT(text, StartsWith("vfs_read (substitute): 21 calls in 0.000 s\nTimed as the system "
                               "calls read and pread64: no fentry or kprobes here.\np50 "));
  EXPECT_EQ(occurrences(text, "p99.9"), 2U) << "one for the title, and one for tar's chart";
  EXPECT_THAT(text, AllOf(ContainsRegex("\ncomm +calls.*\ntar +20 .*\ndb +1 ")));
  EXPECT_THAT(render::latency_text(report, {}), ContainsRegex("\npread64 +tar +10 "));

  report.targets.push_back({"vfs_read", "fentry"});
  report.rows[{report.targets.back(), false, {"tar"}}] = plain_row(1, kUs);
  EXPECT_THAT(on(kSmall, report), AllOf(ContainsRegex("\nvfs_read .substitute.  tar +20 "),
                                        ContainsRegex("\nvfs_read +tar +1 ")));
}

TEST(Layout, SaysWhatItCutsToFitTheWidth) {
  auto report =
      by_key("file", {"/var/" + std::string(90, 'x') + "/a.db", "/日本日本日本日本日本日本日本/b"});
  for (auto& [id, row] : report.rows) row.bytes = 1 << 20;
  EXPECT_THAT(on(kSmall, report, 0),
              AllOf(HasSubstr("xx/a.db  "), HasSubstr("No room for bytes, of tail"),
                    HasSubstr("long names")));
  EXPECT_THAT(on({200, 24}, report, 0), AllOf(HasSubstr("/var/x"), Not(HasSubstr("No room"))));
  for (size_t columns = 40; columns < 130; ++columns) on({columns, 24}, report, 0);
  EXPECT_THAT(render::latency_text(report, {.terminal = Terminal{1, 1}}), HasSubstr("a.db"));
}

TEST(Layout, EventsThatDoNotFitGetTheirOwnTable) {
  auto report = programs(2);
  for (auto& [id, row] : report.rows) {
    row.events.emplace().calls = row.latency.count();
    for (const char* name : {"instructions", "cache-misses", "branch-misses", "context-switches"})
      row.events->sums[name] = 7 * row.latency.count();
  }
  const auto text = on(kSmall, report);
  EXPECT_EQ(occurrences(text, "/call"), 4U);
  EXPECT_THAT(text, AllOf(ContainsRegex("\napp1 +7 +7 "), Not(HasSubstr("No room"))));
}

TEST(Layout, KeepsStacksWithoutTheirCharts) {
  const auto report = by_key("stack", {"main;serve;parse;load;read", "main;flush;sync;open;read"});
  EXPECT_THAT(on(kSmall, report, 0), AllOf(HasSubstr("read < load < parse < serve < main\n"),
                                           HasSubstr("read < open < sync < flush < main\n")));
  EXPECT_THAT(render::latency_text(report, {.charts = 0}),
              HasSubstr("...;sync;open;read: 1,000 calls\n    read\n    open\n    sync\n"));
}

model::Call slow_read(const std::string& file) {
  return {.target = {"vfs_read", "fentry"},
          .latency_ns = 12 * kMs,
          .comm = "app",
          .pid = 7,
          .file = file,
          .result = 4096};
}

TEST(Layout, ALongExplanationEndsInTheTableAndTheVerdict) {
  auto report = programs(2);
  const auto file = "/srv/" + std::string(40, 'd') + "/data.db";
  for (auto& [id, row] : report.rows)
    row = row_of({{980, 2 * kUs}, {20, 5 * kMs, disk_wait(), file}});
  report.slowest.assign(10, slow_read(file));
  report.next_runs["vfs_read"] = {"To see more",
                                  "readlat --func vfs_read --explain --file " + file};
  const auto text = on(kSmall, report);
  EXPECT_THAT(text, AllOf(HasSubstr("\napp0: The slowest"), HasSubstr("\napp1: The slowest"),
                          HasSubstr("\n    file: " + file + "\n"), Not(HasSubstr("offset"))));
  EXPECT_THAT(in_view(kSmall, text), ContainsRegex("comm +calls.*\nThe slowest 2.0%"));
  EXPECT_EQ(occurrences(on(kTall, report), "\nThe slowest 2.0%"), 1U);
}

TEST(Layout, SlowCallsGetColumnsAsTheyNeedThem) {
  render::SlowCallLog log;
  auto call = slow_read("/a");
  EXPECT_THAT(log.lines(call, 80, true), ContainsRegex("^time .* latency  result  file\n.* /a\n$"));
  EXPECT_THAT(log.lines(call, 80, false), Not(HasSubstr("latency")));
  call.size = 8192;
  EXPECT_THAT(log.lines(call, 80, false), HasSubstr("latency    size  result  file\n"));
}

TEST(Layout, WaitsForACpuNameWhoHadIt) {
  const model::Target runq{model::kRunqTarget, "tracepoint"};
  const model::Call call{.target = runq, .latency_ns = kMs, .comm = "app", .wait = cpu_wait()};
  LatencyReport report{.targets = {runq}, .rows = {{{runq}, plain_row(1, kMs)}}, .slowest = {call}};
  auto& delays = report.rows.begin()->second.delays.emplace();
  delays.lost_ns = kMs;
  delays.causes[{cpu_wait()}].add(kMs, kMs);
  for (const auto& text : {on(kSmall, report), render::latency_text(report, {})}) {
    EXPECT_THAT(text, AllOf(ContainsRegex("100%  hog"), HasSubstr("latency\n"),
                            HasSubstr("\n    waiting for a CPU held by hog\n")));
  }
  for (const size_t width : {size_t{80}, kAnyWidth})
    EXPECT_THAT(render::SlowCallLog().lines(call, width, true), HasSubstr("held by hog\n"));
}

}  // namespace
}  // namespace readlat::test
