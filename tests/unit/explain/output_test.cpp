#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/shell_word.h"
#include "cells.h"
#include "render/json/latency.h"
#include "render/text/call_lines.h"
#include "render/text/calls.h"
#include "render/text/latency.h"
#include "render/words/next_command.h"

namespace readlat::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

std::string text_of(const model::LatencyReport& report) {
  return render::latency_text(report, {});
}

model::LatencyReport disk_report() {
  return report_of({{980, 2 * kUs}, {20, 5 * kMs, disk_wait(), "/srv/data.db"}});
}

model::LatencyReport plain_report(const std::vector<Calls>& calls) {
  auto report = report_of(calls);
  report.rows.begin()->second.breakdown.reset();
  return report;
}

model::Call slow_call() {
  return {.target = {"vfs_read", "fentry"},
          .start_us = 86'400'000'042,
          .latency_ns = 12 * kMs,
          .comm = "app",
          .pid = 7,
          .file = "/srv/data.db",
          .offset = 8192,
          .size = 4096,
          .result = -5,
          .error = "EIO"};
}

TEST(Text, HasTheVerdictFirstAndThenItsEvidence) {
  const auto text = text_of(disk_report());
  EXPECT_LT(text.find("The slowest 2.0%"), text.find("per call"));
  EXPECT_THAT(text, ContainsRegex("blocked, uninterruptible +0 +5.0ms"));
  EXPECT_THAT(text, HasSubstr("kernel  folio_wait_bit < filemap_read < vfs_read\n"));
  EXPECT_THAT(text, HasSubstr("user    pread < load_page < main\n"));
  EXPECT_THAT(text, ContainsRegex("\n5.0ms +20 +100ms +blocked in folio_wait_bit"));
}

TEST(Text, GivesAStacksRoomToFramesWithNames) {
  const auto wait =
      wait_in(model::Activity::kBlocked, {"vfs_read", "vfs_read"}, {"unknown"},
              {"db+0x10", "db+0x20", "std::vector<std::pair<int, long>>::push_back", "db+0x30"});
  const auto text = text_of(report_of({{980, kUs}, {20, kMs, wait}}));
  EXPECT_THAT(text, HasSubstr("kernel  vfs_read\n"));
  EXPECT_THAT(text, HasSubstr("(2 frames of db) < std::vector<...>::push_back < db+0x30\n"));
}

model::LatencyReport by_comm(const std::map<std::string, std::vector<Calls>>& rows) {
  const model::Target read{"read", "tracepoint"};
  model::LatencyReport report{.targets = {read}, .by = {"comm"}};
  for (const auto& [comm, calls] : rows) report.rows[{read, false, {comm}}] = row_of(calls);
  return report;
}

TEST(Text, SaysWhyARowOfFewSlowCallsIsSlow) {
  const auto text = text_of(by_comm({{"cat", {{995, kUs}}}, {"db", {{5, kMs, disk_wait()}}}}));
  EXPECT_THAT(text, HasSubstr("db: These calls are among the slowest, and spend 99.9% of their "
                              "time in load_page, blocked in"));
  EXPECT_THAT(text, testing::Not(HasSubstr("cat: These")));
}

TEST(Text, BillsAKeyOnlyTheCallsThatAreInTheTail) {
  // Together with the other row's idle calls, the three that wait for a futex are set aside.
  const auto futex = wait_in(model::Activity::kSleeping, {"futex_wait"}, {"task", "db"});
  const auto report = by_comm({{"cat", {{980, kUs}, {50, 90 * kMs, pipe_wait()}}},
                               {"db", {{20, kMs, disk_wait()}, {3, 90 * kMs, futex}}}});
  EXPECT_THAT(
      json::parse(render::latency_json(report))["explanations"][0]["verdict"].get<std::string>(),
      HasSubstr("All of them have comm = db, against"));
}

TEST(Text, HasOneVerdictForAllRowsOfASubstitute) {
  const model::Target read{"read", "tracepoint", "vfs_read"};
  const model::Target pread{"pread64", "tracepoint", "vfs_read"};
  const model::LatencyReport report{
      .targets = {read, pread},
      .by = {"comm"},
      .rows = {{{read, false, {"cat"}}, row_of({{980, kUs}})},
               {{pread, false, {"db"}}, row_of({{20, kMs, disk_wait()}})}}};
  const auto out = json::parse(render::latency_json(report));
  ASSERT_EQ(out["explanations"].size(), 1);
  EXPECT_EQ(out["explanations"][0]["target"], "vfs_read");
  EXPECT_THAT(out["explanations"][0]["verdict"].get<std::string>(),
              HasSubstr("All of them have comm = db, against"));
  for (const auto& row : out["rows"]) EXPECT_TRUE(row.contains("explain"));
  EXPECT_LT(text_of(report).find("The slowest 2.0%"), text_of(report).find("of tail"));
}

TEST(Text, NotesTheProbesShareAndOverflow) {
  auto report = disk_report();
  report.empty_call_ns["fentry"] = 500;
  EXPECT_THAT(text_of(report), Not(HasSubstr("probe's own")));
  report.empty_call_ns["fentry"] = 900;
  report.rows.begin()->second.breakdown->unexplained = 5;
  EXPECT_THAT(text_of(report), HasSubstr("probe's own time: an empty call reads as 900ns"));
  EXPECT_THAT(text_of(report), HasSubstr("not explained: 5 calls"));
}

TEST(Text, ListsRunningCallsWithTheStuckBeforeTheIdle) {
  auto report = disk_report();
  auto idle = slow_call();
  idle.latency_ns = 9000 * kMs;
  idle.wait = pipe_wait();
  auto stuck = slow_call();
  stuck.latency_ns = 3000 * kMs;
  stuck.wait = disk_wait();
  stuck.wait->waker = {"unknown"};
  report.running = {idle, idle, stuck};
  report.ledger.in_flight = 5;
  const auto text = text_of(report);
  EXPECT_THAT(text, HasSubstr("has not returned: app has been in it for 3.0s, blocked in folio"));
  EXPECT_LT(text.find("3.0s  app[7] in vfs_read"), text.find("9.0s  app[7] in vfs_read"));
  EXPECT_THAT(text, HasSubstr("(and 1 like it)"));
  EXPECT_THAT(text, HasSubstr("... and 2 more"));
}

TEST(Text, ListsTheSlowestCallsThatAreIdleLast) {
  auto report = disk_report();
  auto idle = slow_call();
  idle.latency_ns = 900 * kMs;
  idle.split = {kUs, 0, 900 * kMs - kUs};
  idle.wait = pipe_wait();
  report.slowest = {idle, slow_call()};
  const auto text = render::slowest_text(report, model::explain_targets(report));
  EXPECT_THAT(text, HasSubstr("The slowest calls (the last one idle):"));
  EXPECT_LT(text.find("12ms"), text.find("idle: 900ms"));
  report.tail.idle = model::IdleRule::kKeep;
  EXPECT_THAT(render::slowest_text(report, model::explain_targets(report)), Not(HasSubstr("idle")));
}

TEST(Text, HasTheWorstTargetsVerdictInItsFirstLines) {
  model::LatencyReport report;
  const auto add = [&report](const std::string& name, const std::vector<Calls>& calls) {
    report.targets.push_back({name, "tracepoint"});
    report.rows[{report.targets.back()}] = row_of(calls);
  };
  add("fsync", {{980, 2 * kUs}, {20, 5 * kMs, disk_wait()}});
  for (const char* name : {"close", "dup", "epoll_wait", "fcntl"}) {
    add(name, {{1000, 9 * kMs}});
    const auto text = text_of(report);
    const auto before = text.substr(0, text.find("per call"));
    EXPECT_THAT(before, HasSubstr("\nfsync: The slowest 2.0%"));
    EXPECT_LE(std::ranges::count(before, '\n'), 12) << text;
  }
}

TEST(Text, HintsAtIdlePipesOnlyWhereNothingElseTells) {
  const auto waits = plain_report({{996, 5 * kUs}, {4, 500 * kMs}});
  EXPECT_THAT(text_of(waits), EndsWith("try --by filetype.\n"));
  EXPECT_THAT(render::latency_text(waits, {.hint = false}), Not(HasSubstr("filetype")));
  EXPECT_THAT(text_of(plain_report({{99'999, 5 * kUs}, {1, 20 * kMs}})),
              Not(HasSubstr("filetype")));
  EXPECT_THAT(text_of(report_of({{996, kUs}, {4, 500 * kMs}})), Not(HasSubstr("filetype")));
}

TEST(Text, KeepsLongPathsWholeAndOutOfTheFigures) {
  const model::Target target{"read", "tracepoint"};
  const std::string path = "/var/lib/" + std::string(80, 'x') + "/data.db";
  model::Row row{.bytes = 8 << 20};
  row.latency.record(kMs, 2);
  const model::LatencyReport report{
      .targets = {target}, .by = {"file"}, .rows = {{{target, false, {path}}, row}}};
  EXPECT_THAT(text_of(report), HasSubstr("8.0MiB  3.9GiB/s  " + path + "\n"));
  EXPECT_EQ(json::parse(render::latency_json(report))["rows"][0]["bytes_per_second"], 4194304000.0);
}

TEST(SlowCall, HasEveryColumn) {
  EXPECT_THAT(render::SlowCallLog().lines(slow_call(), kAnyWidth, true),
              ContainsRegex(":00.000042  app.7. +vfs_read +12ms +8192 +4096 +EIO  /srv/data.db\n"));
  const auto line = json::parse(render::slow_call_json(slow_call(), {}));
  EXPECT_EQ(line["kind"], "slow_call");
  EXPECT_EQ(line["time"], "1970-01-02T00:00:00.000042Z");
  EXPECT_EQ(line["result"], -5);
  EXPECT_TRUE(line["tid"].is_null());
}

TEST(Json, GivesMeansThatAddUp) {
  const auto it = json::parse(render::latency_json(disk_report()))["rows"][0]["explain"];
  EXPECT_EQ(it["threshold_ns"], 4'096'000);
  EXPECT_EQ(it["cause"], "blocked");
  EXPECT_EQ(it["typical"]["on_cpu_ns"], 2 * kUs);
  EXPECT_EQ(it["tail"]["count"], 20);
  EXPECT_EQ(it["tail"]["on_cpu_ns"], kUs);
  EXPECT_EQ(it["tail"]["blocked_ns"], 5 * kMs - kUs);
  EXPECT_EQ(it["tail"]["uninterruptible_ns"], 5 * kMs - kUs);
  EXPECT_EQ(it["tail"]["counters"], json::object());
  EXPECT_EQ(it["stacks"][0]["state"], "blocked");
  EXPECT_EQ(it["stacks"][0]["ns"], 20 * (5 * kMs - kUs));
  EXPECT_EQ(it["stacks"][0]["waker"], (json{{"kind", "interrupt"}, {"name", "virtio0"}}));
}

TEST(Json, HasNullForWhatNoCallMeasured) {
  const auto it = json::parse(render::latency_json(report_of({})))["rows"][0]["explain"];
  EXPECT_TRUE(it["cause"].is_null());
  EXPECT_TRUE(it["threshold_ns"].is_null());
  EXPECT_TRUE(it["tail"]["on_cpu_ns"].is_null());
}

TEST(Text, RanksLocksFirstWithTheirShareOfTheVerdictsTail) {
  const model::Target futex{"futex", "tracepoint"};
  const model::LatencyReport report{
      .targets = {futex},
      .by = {"lock"},
      .rows = {{{futex, false, {model::KeyValue()}}, row_of({{980, kMs}})},
               {{futex, false, {"table_lock"}}, row_of({{20, 9 * kMs, disk_wait()}})}}};
  EXPECT_THAT(text_of(report), ContainsRegex("of tail\ntable_lock [^\n]* 100%\n[^\n]* 980 "));
}

TEST(Json, LeavesTheTracedCommandOutOfTheNextOne) {
  auto report = disk_report();
  for (const char* option : {"x", "it's -- \\", "\n' -- "}) {
    const render::Suggestion next{"To see", {"--comm", option}, {"env", "PGPASSWORD=x"}};
    report.next_runs["vfs_read"] = next.next_run();
    const auto line = "readlat --comm " + shell_word(option);
    EXPECT_EQ(json::parse(render::latency_json(report))["explanations"][0]["next"],
              line + " -- COMMAND");
  }
  EXPECT_THAT(text_of(report), HasSubstr("-- env PGPASSWORD=x\n"));
}

}  // namespace
}  // namespace readlat::test
