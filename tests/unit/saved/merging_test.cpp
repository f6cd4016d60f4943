#include "model/compare/comparison.h"
#include "unit/explain/cells.h"
#include "unit/saved/files.h"

namespace readlat::test {
namespace {

using render::counters_json;
using render::latency_json;
using testing::ElementsAre;
using testing::HasSubstr;
using Keys = std::vector<std::string>;

uint64_t calls_of(const model::Runs& runs, const std::vector<model::KeyValue>& key,
                  bool other = false) {
  return runs.latency->rows.at({vfs_read(), other, key}).latency.count();
}

TEST(LossyRows, AreHeldAgainstTheRowsThatShareTheirKnownKeys) {
  auto run = latency_run({}, {"comm", "errno"});
  record(run, {"busy", "OK"}, 100, 10'000);
  record(run, {"busy", "EIO"}, 100, 1);
  record(run, {"rare", "OK"}, 100, 7);
  const auto lost = [](const char* comm, uint64_t calls) {
    return model::LossyRow{vfs_read(), {{"comm", comm}}, calls};
  };
  run.lossy_rows = model::heavy_losses(
      run, {lost("busy", 50), lost("rare", 2), lost("rare", 1), lost("gone", 4)});
  EXPECT_THAT(model::describe_gaps(run),
              ElementsAre("vfs_read with comm gone lost 4 of its 4 calls",
                          "vfs_read with comm rare lost 3 of its 10 calls"));
}

TEST(Merging, EqualsOneRunOfAllTheCallsInAnyOrderAndGrouping) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20; ++round) {
    auto all = latency_run({}, {"comm"});
    std::vector hosts{latency_run(info_at("a"), {"comm"}), latency_run(info_at("b"), {"comm"}),
                      latency_run(info_at("c"), {"comm"})};
    for (int call = 0; call < round * 10; ++call) {
      const auto comm = std::to_string(random() % 4);
      const uint64_t ns = random() >> (12 + random() % 52);
      record(all, {comm}, ns);
      record(hosts[random() % 3], {comm}, ns);
    }
    const auto a = latency_json(hosts[0]);
    const auto b = latency_json(hosts[1]);
    const auto c = latency_json(hosts[2]);
    for (const auto& runs :
         {load({a, b, c}), load({c + a, b}), load({rendered(load({b, c})), a})}) {
      all.info = runs.latency->info;
      ASSERT_EQ(rendered(runs), latency_json(all));
    }
  }
}

TEST(Merging, CountsSharedTimeOnceAndGapsNotAtAll) {
  const auto info =
      model::merge_info({info_at("b", 5, 10), info_at("a", 0, 10), info_at("a", 100, 2)});
  EXPECT_EQ(info.seconds, 17);
  EXPECT_EQ(info.host, "a, b");
  EXPECT_EQ(info.start_ms, info_at("a").start_ms);
}

TEST(Merging, KeepsHostsApartWithTheirOverflow) {
  auto run = latency_run(info_at("a"), {"comm"});
  record(run, {"dd"}, 100, 2);
  run.rows[{vfs_read(), true}].latency.record(100, 5);
  const auto a = latency_json(run);
  run.info.host = "b";
  const auto b = latency_json(run);

  EXPECT_EQ(calls_of(load({a, b}), {"dd"}), 4U);
  EXPECT_THAT(load({a, b}).notes, has_note("(other)"));
  EXPECT_EQ(calls_of(load({a, b}, Keys{"host"}), {"b"}), 7U);
  const auto saved_again = rendered(load({a, b}, Keys{"host", "comm"}));
  EXPECT_EQ(calls_of(load({saved_again}), {"a", "dd"}), 2U);
  EXPECT_EQ(calls_of(load({saved_again}), {"a"}, true), 5U);
  EXPECT_EQ(calls_of(load({saved_again}, Keys{"host"}), {"a"}), 7U);
}

TEST(Merging, JoinsRowsDownToSharedKeysAndNeverSplitsThem) {
  auto a = latency_run(info_at("a"), {"pid", "comm"});
  record(a, {int64_t{1}, "dd"}, 100);
  record(a, {int64_t{2}, "dd"}, 100);
  auto b = latency_run(info_at("b"), {"comm", "errno"});
  record(b, {"dd", "EIO"}, 100);
  const std::vector texts{latency_json(a), latency_json(b)};
  EXPECT_EQ(calls_of(load(texts), {"dd"}), 3U);
  EXPECT_THAT(load(texts).notes, has_note("that they share: comm"));
  EXPECT_THAT(refusal([&] { load(texts, Keys{"pid"}); }),
              HasSubstr("1.json, line 1: the run was not recorded with --by pid"));
}

TEST(Merging, JoinsBackendsButKeepsASubstituteApart) {
  std::vector<std::string> texts;
  for (const auto& target : {vfs_read(), model::Target{"vfs_read", "kprobe"},
                             model::Target{"read", "tracepoint", "vfs_read", "no kprobes"},
                             model::Target{"read", "tracepoint"}}) {
    auto run = latency_run(info_at(std::to_string(texts.size())), {}, target);
    record(run, {}, 100);
    texts.push_back(latency_json(run));
  }
  const auto text = rendered(load(texts), "text");
  EXPECT_THAT(text, HasSubstr("vfs_read (fentry+kprobe): 2 calls"));
  EXPECT_THAT(text, HasSubstr("read (tracepoint, substitute for vfs_read: no kprobes): 1 call"));
  EXPECT_THAT(text, HasSubstr("read (tracepoint): 1 call"));
}

TEST(Merging, LeavesUnmeasuredWhatOneRunDidNotMeasure) {
  auto a = latency_run(info_at("a"));
  record(a, {}, 100).self_ns = 60;
  a.ledger = {0, 4, 1, 1, false, 500, {{"no_room", 2}}, 0, 9};
  auto b = latency_run(info_at("b"));
  record(b, {}, 100);
  b.ledger = {0, 4, 1, 2, true, std::nullopt, {{"no_room", 1}}, 0, std::nullopt};
  for (const auto& runs :
       {load({latency_json(a), latency_json(b)}), load({latency_json(b), latency_json(a)})}) {
    const auto& ledger = runs.latency->ledger;
    EXPECT_FALSE(runs.latency->rows.begin()->second.self_ns);
    EXPECT_FALSE(ledger.kernel_missed);
    EXPECT_FALSE(ledger.oldest_in_flight_ns);
    EXPECT_TRUE(ledger.balances() && ledger.in_flight_at_most);
    EXPECT_EQ(ledger.lost.at("no_room"), 3U);
    EXPECT_THAT(runs.notes, has_note("at least 9 probes"));
  }
}

TEST(Merging, ListsOnlyTheCallsThatAreSureToBeTheSlowest) {
  const auto saved = [](const std::string& host, const std::vector<uint64_t>& slowest) {
    auto run = latency_run(info_at(host));
    record(run, {}, 100, 50);
    for (const uint64_t ns : slowest)
      run.slowest.push_back({.target = vfs_read(), .latency_ns = ns});
    return latency_json(run);
  };
  const auto calls = load({saved("a", {9, 5, 4}), saved("b", {8, 7})}).latency->slowest;
  ASSERT_EQ(calls.size(), 2U);
  EXPECT_EQ(calls[1].latency_ns, 8U);
  EXPECT_TRUE(load({saved("a", {9}), saved("b", {})}).latency->slowest.empty());
}

TEST(Merging, ExplainsTheCallsOfAllRunsAsOne) {
  const Calls fast{980, 2 * kUs, {}, {}, "reg", 4096, 1, 7};
  const Calls slow{20, 5 * kMs, disk_wait(), "/srv/data.db", "reg", 4096, 0, 9};
  const Calls queued{5, 2 * kMs, cpu_wait()};
  auto a = report_of({fast, slow});
  a.tail = model::Tail::over(kMs);
  a.empty_call_ns["fentry"] = 40;
  a.running = {{.target = vfs_read(), .split = {{1, 2, 3, 4, 5}}, .wait = pipe_wait()}};
  EXPECT_EQ(rendered(load({latency_json(a)})), latency_json(a));

  const auto merged = load({latency_json(a), latency_json(report_of({slow, queued}))});
  a.rows = report_of({fast, slow, slow, queued}).rows;
  a.ledger.entered = a.ledger.recorded = 1025;
  a.info.parts = merged.latency->info.parts;
  EXPECT_EQ(rendered(merged), latency_json(a));
}

TEST(Merging, RefusesASumThatWouldWrap) {
  auto run = latency_run(info_at("a"));
  record(run, {}, uint64_t{1} << 62U, 2);
  const auto a = latency_json(run);
  run.info.host = "b";
  EXPECT_THAT(refusal([&] { load({a, latency_json(run)}); }), HasSubstr("64 bits"));
}

TEST(Merging, AddsOnlyCountersThatEveryRunCounted) {
  const model::CounterReport a{
      info_at("a"), "app", 1, {counter("faults", 5), counter("cycles", 7)}};
  auto b = a;
  b.info.host = "b";
  b.rows[1].status = model::CounterStatus::kNotSupported;
  const auto rows = load({counters_json(a), counters_json(b)}).counters.at(0).rows;
  EXPECT_EQ(rows.at(0).value(), 10);
  EXPECT_FALSE(rows.at(1).counted());
  EXPECT_THAT(rows.at(1).reason, HasSubstr("1 of 2 runs could not"));
  EXPECT_EQ(rendered(load({counters_json(a), counters_json(b)}, Keys{"host"})),
            counters_json(a) + counters_json(b));

  b.rows[0].mode = model::CounterMode::kUser;
  const auto unlike = load({counters_json(a), counters_json(b)});
  EXPECT_EQ(unlike.counters.size(), 2U);
  EXPECT_THAT(unlike.notes, has_note("not merged"));
}

TEST(Merging, TakesARunInWhichNothingRanToAddNothing) {
  const model::CounterReport busy{info_at("a"), "app", 1, {counter("faults", 5)}};
  auto idle = busy;
  idle.info.host = "b";
  idle.rows[0].tally = {};
  idle.rows[0].status = model::CounterStatus::kNotCounted;
  idle.rows[0].reason = model::kNothingRan;
  for (const auto& [first, second] : {std::pair{busy, idle}, std::pair{idle, busy}}) {
    const auto row = load({counters_json(first), counters_json(second)}).counters.at(0).rows.at(0);
    EXPECT_TRUE(row.counted()) << row.reason;
    EXPECT_EQ(row.value(), 5);
  }

  auto lacking = idle;
  lacking.info.host = "c";
  lacking.rows[0].status = model::CounterStatus::kNotSupported;
  lacking.rows[0].reason.clear();
  for (const auto& [first, second] : {std::pair{lacking, idle}, std::pair{idle, lacking}}) {
    const auto both = rendered(load({counters_json(first), counters_json(second)}));
    EXPECT_FALSE(load({both, counters_json(busy)}).counters.at(0).rows.at(0).counted());
  }
}

TEST(Merging, RecoversCountersThatWereCutOff) {
  std::string text;
  for (const int second : {0, 1, 2}) {
    auto level = counter("occupancy", 100 + second);
    level.snapshot = true;
    text += counters_json({info_at("a", second, 1, model::Scope::kInterval),
                           "app",
                           second + 1.0,
                           {counter("faults", 5), level}});
  }
  const auto rows = load({text}).counters.at(0).rows;
  EXPECT_EQ(rows.at(0).value(), 15);
  EXPECT_EQ(rows.at(1).value(), 102);
}

/// A report with 5 faults a second in each of these cgroups.
std::string cgroups_line(const model::RunInfo& info, const std::vector<std::string>& cgroups) {
  model::CounterReport report{info, "all", info.seconds};
  for (const auto& cgroup : cgroups) {
    report.rows.push_back(counter("faults", 5 * static_cast<uint64_t>(info.seconds)));
    report.rows.back().cgroup = cgroup;
  }
  return counters_json(report);
}

TEST(Merging, KeepsARunWholeThoughIntervalsLeaveOutIdleCgroups) {
  const auto intervals = cgroups_line(info_at("a", 0, 1, model::Scope::kInterval), {"/", "/x"}) +
                         cgroups_line(info_at("a", 1, 1, model::Scope::kInterval), {"/", "/y"});
  const auto total = cgroups_line(info_at("a", 0, 2), {"/", "/x", "/y"});
  EXPECT_EQ(rendered(load({intervals + total})), total);

  const auto cut = load({intervals}).counters;
  ASSERT_EQ(cut.size(), 1U);
  EXPECT_EQ(cut[0].rows.at(0).value(), 10);
  EXPECT_EQ(cut[0].rows.at(2).cgroup, "/y");
  EXPECT_EQ(cut[0].rows.at(2).value(), 5);
}

TEST(Merging, CountersThatWereCutOffPassNoCheck) {
  const auto whole = load({cgroups_line(info_at("a", 0, 2), {"/"})});
  const auto cut = load({cgroups_line(info_at("a", 0, 1, model::Scope::kInterval), {"/"})});
  const std::vector gates{model::parse_gate("faults>1%")};
  EXPECT_EQ(model::compare(whole, whole, gates).count(model::Verdict::kPass), 1U);
  EXPECT_EQ(model::compare(whole, cut, gates).count(model::Verdict::kUnknown), 1U);
  EXPECT_EQ(model::compare(cut, whole, gates).count(model::Verdict::kUnknown), 1U);
}

TEST(Merging, CountersNamesAreNoFormulasInCsv) {
  const auto runs = load({counters_json({info_at("a"), "app", 1, {counter("=1+1", 5)}})});
  EXPECT_THAT(rendered(runs, "csv"), HasSubstr("5,,'=1+1,"));
}

TEST(Merging, AddsStacksOfOneEvent) {
  const auto a = profile_json(profile_run(info_at("a"), {"touch", "main"}, 3));
  const auto b = profile_json(profile_run(info_at("b"), {"touch", "main"}, 4));
  auto other = profile_run(info_at("c"), {"main"}, 1);
  EXPECT_EQ(rendered(load({a, profile_json(other), b}), "folded"),
            "app;main 1\napp;main;touch 7\n");
  EXPECT_EQ(rendered(load({a, b}, Keys{"host"}), "folded"),
            "host=a;app;main;touch 3\nhost=b;app;main;touch 4\n");

  other.sampling.substitute_for = "cache-misses";
  const auto unlike = load({a, profile_json(other)});
  EXPECT_THAT(unlike.notes, ElementsAre(HasSubstr("not merged")));
  EXPECT_THAT(refusal([&] { rendered(unlike, "folded"); }), HasSubstr("one event"));
}

}  // namespace
}  // namespace readlat::test
