#include "saved/field.h"
#include "unit/explain/cells.h"
#include "unit/saved/files.h"

namespace readlat::test {
namespace {

/// 2% of the calls spend 1 ms in `helper`, and 4 ms waiting for a lock. They alone are scans.
model::LatencyReport run_with_causes(const std::string& host,
                                     const std::vector<std::string>& helper = {"rebuild"}) {
  auto run = latency_run(info_at(host), {}, {"app:handle", "uprobe"});
  record(run, {}, 10 * kUs, 980);
  auto& cells = record(run, {}, 5 * kMs, 20).breakdown.emplace().cells;
  cells[{model::band_for(10 * kUs)}] = {.count = 980,
                                        .ns = {kUs * 9'800},
                                        .samples = {{{{"hash", "handle", "main"}}, 12}},
                                        .inspected = {98, 980},
                                        .values = {{{"args.kind", "GET"}, {98, 980}}}};
  auto wait = wait_in(model::Activity::kSleeping, {"futex_wait"}, {"task", "worker", 7, 8},
                      {"pthread_mutex_lock", "handle", "main"});
  wait.lock = "table<lock>";
  wait.holder = {{"task", "janitor", 7, 9}, {"futex_wake", "pthread_mutex_unlock", "sweep"}, 1};
  wait.peer = "127.0.0.1:5432";
  wait.cgroup = {"/app", "web"};
  model::Sample sample{.frames = helper, .cgroup = model::Cgroup{"/app"}};
  sample.frames.insert(sample.frames.end(), {"handle", "main"});
  cells[{.band = model::band_for(5 * kMs), .cause = wait.activity, .on_lock = true}] = {
      .count = 20,
      .ns = {20 * kMs, 0, 80 * kMs},
      .waits = {{wait, 80 * kMs}},
      .samples = {{sample, 10}},
      .inspected = {20, 20},
      .values = {{{"args.kind", "<SCAN>"}, {20, 20}}}};
  return run;
}

const model::Cell& slowest_cell(const model::LatencyReport& run) {
  return run.rows.begin()->second.breakdown->cells.rbegin()->second;
}

TEST(ExplainedRun, ReadsBackAsItWasWritten) {
  auto run = run_with_causes("a");
  run.tail.idle = model::IdleRule::kKeep;
  run.dropped_waits = 1;
  run.dropped_samples = 2;
  run.dropped_values = 3;
  const auto read = load({render::latency_json(run)});
  EXPECT_EQ(rendered(read), render::latency_json(run));
  EXPECT_EQ(read.latency->tail, run.tail);
  EXPECT_EQ(read.latency->dropped_values, 3U);
  EXPECT_TRUE(read.latency->rows.begin()->second.breakdown->cells.rbegin()->first.on_lock);
  EXPECT_EQ(slowest_cell(*read.latency).waits, slowest_cell(run).waits);
  EXPECT_EQ(slowest_cell(*read.latency).samples, slowest_cell(run).samples);
}

TEST(ExplainedRun, WithADeepTreeCanBeRead) {
  std::vector<std::string> frames(300);
  for (size_t i = 0; i < frames.size(); ++i) frames[i] = "f" + std::to_string(i);
  const auto line = render::latency_json(run_with_causes("a", frames));
  EXPECT_EQ(rendered(load({line})), line);
}

TEST(ExplainedRun, MergesSamplesValuesAndOptions) {
  auto a = run_with_causes("a"), b = run_with_causes("b");
  a.tail.idle = model::IdleRule::kDrop;
  b.tail.share = 0.02;
  a.dropped_samples = b.dropped_samples = 4;
  const auto sum = *load({render::latency_json(a), render::latency_json(b)}).latency;
  EXPECT_EQ(sum.tail, (model::Tail{.share = 0.02, .idle = model::IdleRule::kDrop}));
  EXPECT_EQ(sum.dropped_samples, 8U);
  EXPECT_EQ(slowest_cell(sum).samples.begin()->second, 20U);
  EXPECT_EQ(slowest_cell(sum).values.at({"args.kind", "<SCAN>"}).weight, 40U);
  EXPECT_EQ(slowest_cell(sum).inspected.seen, 40U);
}

TEST(ExplainedRun, NamesItsCausesInJson) {
  const auto line = render::latency_json(run_with_causes("a"));
  const std::vector<size_t> no_rows;
  const saved::Document document(line, no_rows);
  const auto it = document.root()["explanations"].items().at(0);
  EXPECT_EQ(it["tree"]["tail_ns"].number(), 5 * kMs);
  EXPECT_EQ(it["tree"]["typical_ns"].number(), 10 * kUs);
  EXPECT_EQ(it["tree"]["children"].items().at(1)["name"].text(), "rebuild");
  EXPECT_THAT(it["hot_path"]["frames"].texts(),
              testing::ElementsAre("app:handle", "pthread_mutex_lock", "futex_wait"));
  EXPECT_NEAR(it["hot_path"]["share"].number(), 0.8, 0.01);
  EXPECT_EQ(it["samples"]["typical"].count(), 12U);
  EXPECT_EQ(it["values"].items().at(0)["value"].text(), "<SCAN>");
  const auto lock = it["locks"].items().at(0);
  EXPECT_EQ(lock["ns"].count(), 80 * kMs);
  EXPECT_EQ(lock["holder"]["tid"].count(), 9U);
  EXPECT_EQ(lock["held_in"].text(), "sweep");
}

TEST(ExplainedRun, IsAProfileOfTailAndTypical) {
  const auto run = run_with_causes("a");
  const std::string folded =
      "calls=tail;app:handle;pthread_mutex_lock;futex_wait;[blocked] 4000000\n"
      "calls=tail;app:handle;rebuild 1000000\n"
      "calls=typical;app:handle;hash 10000\n";
  EXPECT_EQ(written("folded", run), folded);
  EXPECT_EQ(rendered(load({render::latency_json(run)}), "folded"), folded);
  EXPECT_THAT(written("flamegraph", run), testing::HasSubstr("rebuild (1.0ms a call, 10 samples"));
  EXPECT_THAT(written("folded", report_of({{3, kMs}})),
              testing::StartsWith("calls=all;vfs_read;[on the CPU, not sampled] 1000000"));
  EXPECT_EQ(written("folded", latency_run(info_at("a"))), "");
}

TEST(ExplainedRun, ShowsItsCausesOnThePageAsText) {
  const auto page = written("html", run_with_causes("a", {"sort<script>"}));
  for (const char* part :
       {"class=\"tree\"", "class=\"flame\"", "sort&#60;script&#62;", "&#60;SCAN&#62;",
        "table&#60;lock&#62;, held by janitor (pid 7, tid 9) in sweep", "<li>sweep</li>"})
    EXPECT_THAT(page, testing::HasSubstr(part));
  for (const char* markup : {"sort<script>", "<SCAN>", "<lock>", "Time by stack"})
    EXPECT_THAT(page, testing::Not(testing::HasSubstr(markup)));
}

TEST(ExplainedRun, ThatIsDamagedGetsTheFieldNamed) {
  auto run = run_with_causes("a");
  run.tail.idle = model::IdleRule::kKeep;
  const auto line = render::latency_json(run);
  const std::vector<std::array<std::string, 3>> cases{
      {"[[1,10]]", "[[2,10]]", R"(cells[1].samples[0][0] is past the end of "sampled_stacks")"},
      {R"("inspected":[20,20])", R"("inspected":[20])", "inspected does not hold 2 numbers"},
      {R"("GET":[98,980])", R"("GET":[98,-1])", "is not a whole number"},
      {R"("idle":"keep")", R"("idle":"yes")", R"(tail.idle is not "keep" or "drop")"},
      {R"("on_lock":true)", R"("on_lock":"true")", "cells[1].on_lock is neither"}};
  for (const auto& [from, to, words] : cases) {
    auto text = line;
    text.replace(text.find(from), from.size(), to);
    EXPECT_THAT(refusal([&] { load({text}); }), testing::HasSubstr(words));
  }
}

TEST(ExplainedRun, MergesAndListsTheSlowestCallsThatWereNotIdle) {
  const auto run_on = [](const char* host) {
    auto run = report_of({{980, kUs}, {20, kMs, disk_wait()}, {5, 90 * kMs, pipe_wait()}});
    run.info = info_at(host);
    return run;
  };
  auto a = run_on("a"), b = run_on("b");
  const auto call = [&a](const char* comm, uint64_t ns, const model::Wait& wait) {
    return model::Call{.target = a.targets[0], .latency_ns = ns, .comm = comm, .wait = wait};
  };
  a.slowest = {call("sleeper", 90 * kMs, pipe_wait())};
  a.slowest_not_idle = {call("reader", kMs, disk_wait())};
  b.slowest = {call("slower_reader", 2 * kMs, disk_wait())};
  EXPECT_EQ(rendered(load({render::latency_json(a)})), render::latency_json(a));
  EXPECT_TRUE(load({render::latency_json(b)}).latency->slowest_not_idle.empty());
  auto sum = *load({render::latency_json(a), render::latency_json(b)}).latency;
  for (const char* format : {"text", "html"}) {
    EXPECT_THAT(written(format, sum),
                testing::AllOf(testing::HasSubstr("The slowest calls that were not idle"),
                               testing::HasSubstr("slower_reader"),
                               testing::Not(testing::HasSubstr("sleeper"))));
  }
  sum.tail.idle = model::IdleRule::kKeep;
  EXPECT_THAT(written("text", sum), testing::HasSubstr("sleeper"));
}

TEST(ExplainedRun, WarnsOfOverflowAndKeepsTheCommandOffThePage) {
  auto run = run_with_causes("a");
  run.dropped_samples = 2;
  run.dropped_values = 3;
  run.next_runs["app:handle"] = {"To see", "readlat --explain", "env PGPASSWORD=x"};
  const auto page = written("html", run);
  for (const char* part : {"2 samples found no room", "3 values found no room", "-- COMMAND"})
    EXPECT_THAT(page, testing::HasSubstr(part));
  EXPECT_THAT(page, testing::Not(testing::HasSubstr("PGPASSWORD")));
}

}  // namespace
}  // namespace readlat::test
