#include "unit/diff/compared.h"

namespace readlat::test {
namespace {

using model::Activity;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

model::LatencyReport handled(const std::vector<Calls>& calls) {
  return report_of(calls, {"./app:handle", "uprobe"});
}

std::string why_changed(const std::vector<Calls>& before, const std::vector<Calls>& after) {
  return why(diff_of(handled(before), handled(after)));
}

model::Sample in_code(std::vector<std::string> callees) {
  callees.insert(callees.end(), {"handle", "main"});
  return {callees};
}

model::Wait lock_wait(const std::string& lock, int64_t holder_pid) {
  auto wait = wait_in(Activity::kSleeping, {"futex_wait"}, {"task", "flusher", holder_pid},
                      {"pthread_mutex_lock", "lookup", "handle", "main"});
  wait.lock = lock;
  wait.holder = {wait.waker, {"pthread_mutex_unlock", "flush_table", "start_thread"}};
  return wait;
}

model::Wait sync_wait(std::vector<std::string> callers) {
  callers.insert(callers.begin(), "fsync");
  callers.insert(callers.end(), {"handle", "main"});
  return wait_in(Activity::kBlocked, {"submit_bio_wait"}, {"interrupt", "virtio0"}, callers);
}

TEST(Causes, NameTheFrameThatGrewWhateverItsSuffix) {
  EXPECT_EQ(
      why_changed({{.count = 1000, .ns = 100 * kUs, .samples = {{in_code({"parse"}), 50}}}},
                  {{.count = 1000,
                    .ns = 400 * kUs,
                    .samples = {{in_code({"parse.isra.0"}), 50}, {in_code({"check"}), 150}}}}),
      "The calls got slower, from 100us to 400us on average. Time on the CPU in check grew "
      "from 0 to 300us per call, which is all of the change.\n");
}

TEST(Causes, TakeAFewSamplesForUnknown) {
  const Calls quick{.count = 1000, .ns = 10 * kUs, .samples = {{in_code({"parse"}), 3}}};
  EXPECT_THAT(why_changed({quick},
                          {{.count = 1000, .ns = 90 * kUs, .samples = {{in_code({"check"}), 45}}}}),
              HasSubstr("in check grew from at most 10us to 90us per call"));
  EXPECT_THAT(
      why_changed({quick}, {{.count = 1000, .ns = 90 * kUs, .samples = {{in_code({"check"}), 6}}}}),
      AllOf(HasSubstr("too few to say where"), Not(HasSubstr("check"))));
}

TEST(Causes, ComeFromMoreCallsIfTheTailHasTooFewSamples) {
  const Calls scans{.count = 40, .ns = 1500 * kUs, .samples = {{in_code({"scan"}), 22}}};
  EXPECT_THAT(why_changed({{15'000, kUs}}, {{14'960, kUs}, scans}),
              AllOf(StartsWith("The slowest 0.2% of the calls got slower"),
                    HasSubstr("on the CPU in scan grew"), Not(HasSubstr("too few"))));
}

TEST(Causes, ThatLackAPlaceStandBesideThoseThatHaveOne) {
  EXPECT_THAT(why_changed({{10'000, 10 * kUs}}, {{9800, 900 * kUs}, {200, 9 * kMs, sync_wait({})}}),
              AllOf(HasSubstr("Time in fsync,"), HasSubstr("The calls got slower")));
}

TEST(Causes, SayThatOtherTimeMadeUpForThemAndAddUp) {
  const auto before = handled({{9800, 10 * kUs}, {199, 100 * kUs}, {1, 140 * kMs, cpu_wait()}});
  const auto after = handled({{9700, 10 * kUs}, {300, 2 * kMs, sync_wait({})}});
  const auto passage = render::reasons_of(diff_of(before, after), 1).at(0).passages.at(0);
  EXPECT_THAT(passage.text,
              HasSubstr("grew from 0 to 2.0ms per call, while other time shrank by 1.5ms."));
  EXPECT_EQ(passage.table.rows.back().at(0).text, "everything else");
  std::array<double, 3> sums{};
  for (const auto& row : passage.table.rows) {
    for (size_t i = 0; i < sums.size(); ++i) sums.at(i) += row.at(i + 1).value;
  }
  EXPECT_THAT(sums, testing::Pointwise(testing::DoubleNear(1), {1499e3, 2000e3, 501e3}));
  EXPECT_THAT(why(diff_of(after, before)), HasSubstr("while other time grew by 1.5ms."));
}

/// A row for each value of arg0, from 0.
model::LatencyReport by_argument(const std::vector<std::vector<Calls>>& rows) {
  auto report = handled({});
  report.by = {"arg0"};
  report.rows.clear();
  for (const auto& calls : rows) {
    const auto key = static_cast<int64_t>(report.rows.size());
    report.rows[{.target = report.targets[0], .key = {key}}] = row_of(calls);
  }
  return report;
}

std::vector<std::string> titles_of(const model::Comparison& comparison) {
  std::vector<std::string> titles;
  for (const auto& reason : render::reasons_of(comparison, SIZE_MAX))
    titles.push_back(reason.title);
  return titles;
}

TEST(Causes, AreGivenForARowUnlessItsTargetCoversIt) {
  const std::vector<Calls> quick{{200, 20 * kUs}};
  const std::vector<Calls> slow{{200, 300 * kUs, sync_wait({})}};
  const std::vector<Calls> stalled{{195, 20 * kUs}, {5, 4 * kMs, cpu_wait()}};
  const auto one_slow = by_argument({quick, quick, quick, slow, quick});
  EXPECT_THAT(titles_of(diff_of(by_argument({stalled, quick, quick, quick, quick}), one_slow)),
              testing::Contains(testing::EndsWith("arg0 3")));
  const auto all_quick = by_argument({quick, quick, quick, quick, quick});
  const auto named = diff_of(all_quick, one_slow);
  EXPECT_THAT(why(named), HasSubstr("the calls with arg0 = 3"));
  EXPECT_THAT(titles_of(named), ElementsAre(testing::EndsWith("(uprobe)")));
  EXPECT_THAT(titles_of(diff_of(all_quick, by_argument({slow, slow, slow, slow, quick}))),
              ElementsAre(testing::EndsWith("(uprobe)")));
}

TEST(Causes, BlameNoFunctionWhenAllCodeRunsSlower) {
  const auto at = [](uint64_t us) {
    return Calls{.count = 10'000,
                 .ns = us * kUs,
                 .samples = {{in_code({"parse"}), 4 * us}, {in_code({"check"}), us}}};
  };
  EXPECT_THAT(why_changed({at(100)}, {at(160)}),
              AllOf(HasSubstr("another speed"), Not(HasSubstr("parse"))));
}

TEST(Causes, ExplainTheTailIfOnlyThatMovedAndSayWhatShrank) {
  const std::vector<Calls> slow{{9800, 10 * kUs}, {200, 5 * kMs, sync_wait({"commit"})}};
  const std::vector<Calls> quick{{10'000, 10 * kUs}};
  EXPECT_THAT(why_changed(quick, slow),
              StartsWith("The slowest 1% of the calls got slower, from 10us to 5.0ms on average. "
                         "Time in commit > fsync, blocked in submit_bio_wait, woken by the virtio0 "
                         "interrupt, grew from 0 to 5.0ms per call"));
  EXPECT_THAT(why_changed(slow, quick), AllOf(HasSubstr("got faster"), HasSubstr("went away")));
}

TEST(Causes, PairALockAcrossProcesses) {
  for (const auto& [before, after] :
       model::Renames{{"0x55aa00", "0x7fbb00"}, {"db+0x10", "db+0x18"}, {"/a/lock", "/b/lock"}}) {
    const auto comparison = diff_of(handled({{1000, kMs, lock_wait(before, 7)}}),
                                    handled({{1000, 4 * kMs, lock_wait(after, 8)}}));
    EXPECT_THAT(why(comparison),
                HasSubstr("held by flusher in flush_table, grew from 999us to 4.0ms"));
    EXPECT_EQ(comparison.diagnoses.at(0).shifts.at(0).causes.size(), 1U);
  }
}

TEST(Causes, SeeThroughAFunctionThatOneBuildInlined) {
  EXPECT_THAT(
      why_changed({{1000, 2 * kMs, sync_wait({})}}, {{1000, 3 * kMs, sync_wait({"commit"})}}),
      AllOf(HasSubstr("grew from 2.0ms to 3.0ms per call"), Not(HasSubstr("went away"))));
}

TEST(Causes, AreNotNamedForAFewStallsOrASmallChange) {
  const std::vector<Calls> quick{{2000, 10 * kUs}};
  EXPECT_THAT(why_changed(quick, {{1997, 10 * kUs}, {3, 900 * kMs, sync_wait({})}}),
              HasSubstr("no cause is named"));
  EXPECT_THAT(why_changed(quick, {{2000, 11 * kUs}}), HasSubstr("no cause is named"));
  EXPECT_THAT(why_changed({{3, kMs}}, {{3, 9 * kMs}}), HasSubstr("Record longer runs"));
}

TEST(Causes, AreNotThoseOfAStallWhenTheMedianMoved) {
  EXPECT_THAT(why_changed({{1997, 10 * kUs}, {3, 900 * kMs, cpu_wait()}},
                          {{2000, 200 * kUs, sync_wait({})}}),
              StartsWith("The fastest 50% of the calls got slower, from 10us to 200us on average. "
                         "Time in fsync,"));
}

TEST(Causes, AreFoundInATailThatAStallOutweighs) {
  EXPECT_THAT(why_changed({{9999, 10 * kUs}, {1, 900 * kMs, cpu_wait()}},
                          {{9800, 10 * kUs}, {200, kMs, sync_wait({})}}),
              StartsWith("The calls from p99 to p99.9 got slower, from 10us to 1.0ms on average. "
                         "Time in fsync,"));
}

TEST(Causes, ComeWithACautionForATailOfFewCalls) {
  EXPECT_THAT(why_changed({{300, 100 * kUs}}, {{295, 100 * kUs}, {5, 30 * kMs, sync_wait({})}}),
              AllOf(HasSubstr("Time in fsync,"), HasSubstr("rests on only 3 calls")));
  EXPECT_THAT(why_changed({{300, 100 * kUs}}, {{295, 100 * kUs}, {5, 30 * kMs, cpu_wait()}}),
              AllOf(HasSubstr("the p99 went from 100us to 3"), HasSubstr("Record longer runs")));
}

TEST(Causes, ComeWithACautionIfTheyShareAFewCalls) {
  EXPECT_THAT(
      why_changed({{900, 2 * kMs}}, {{880, 2 * kMs}, {15, 12 * kMs}, {5, 24 * kMs, sync_wait({})}}),
      AllOf(HasSubstr("Time in fsync,"), HasSubstr("rests on only 9 calls")));
}

TEST(Causes, AreNamedForATailThatLessThanDoubledIfTheyHaveAPlace) {
  const auto with = [](uint64_t ms, const model::Wait& wait) {
    return std::vector<Calls>{{9800, kMs}, {200, ms * kMs, wait}};
  };
  EXPECT_THAT(why_changed(with(10, sync_wait({})), with(17, sync_wait({}))),
              AllOf(StartsWith("The slowest 1% of the calls got slower"), HasSubstr("in fsync,")));
  EXPECT_THAT(why_changed(with(10, cpu_wait()), with(17, cpu_wait())),
              AllOf(HasSubstr("the p99 went from 9.7ms to 17ms"), HasSubstr("--fail-if 'p99>10%'"),
                    Not(HasSubstr("Too few"))));
}

TEST(Causes, AreGivenOnceForATargetOfOneRow) {
  EXPECT_THAT(titles_of(diff_of(by_argument({{{200, 20 * kUs}}}),
                                by_argument({{{200, 300 * kUs, sync_wait({})}}}),
                                {model::parse_gate("mean>5%")})),
              ElementsAre(testing::EndsWith("arg0 0")));
}

TEST(Causes, ComeWithANoteIfALongCallIsNotExplained) {
  auto after = handled({{1000, kMs}});
  after.rows.begin()->second.latency.record(1000 * kMs, 1);
  EXPECT_THAT(diff_of(handled({{1000, kMs}}), after).notes,
              ElementsAre(HasSubstr("no record of 1 call, with 50% of the time")));
}

TEST(Causes, ExplainAFailedCheckHoweverSmallTheChange) {
  const auto before = handled({{1000, 1000 * kUs, sync_wait({})}});
  const auto after = handled({{1000, 1150 * kUs, sync_wait({})}});
  EXPECT_THAT(why(diff_of(before, after)), HasSubstr("no cause is named"));
  EXPECT_THAT(why(diff_of(before, after, {model::parse_gate("mean>5%")})),
              HasSubstr("Time in fsync,"));
}

TEST(Causes, NameTheValueWhoseCallsGotSlower) {
  const auto with = [](uint64_t scan_ns, const char* scans) {
    return std::vector<Calls>{
        {.count = 900, .ns = 10 * kUs, .values = {{"args.kind", "GET"}, {"args.db", "1"}}},
        {.count = 100, .ns = scan_ns, .values = {{"args.kind", scans}, {"args.db", "1"}}}};
  };
  EXPECT_THAT(why_changed(with(100 * kUs, "SCAN"), with(2 * kMs, "SCAN")),
              HasSubstr("calls with args.kind = SCAN. Before, they were 10% of the calls and took "
                        "100us each; after, they were 10% of the calls and took 2.0ms each."));
  // A run that did not read the value cannot say that no call had it.
  EXPECT_THAT(why_changed({{1000, 10 * kUs}}, with(2 * kMs, "SCAN")), Not(HasSubstr("args.kind")));
}

TEST(Causes, NameACounterOnlyIfBothRunsCountedIt) {
  const Calls slow{.count = 1000, .ns = 90 * kUs, .misses = 800};
  EXPECT_THAT(why_changed({{.count = 1000, .ns = 10 * kUs, .misses = 20}}, {slow}),
              HasSubstr("cache-misses went from 20 to 800 per call"));
  EXPECT_THAT(why_changed({{1000, 10 * kUs}}, {slow}), Not(HasSubstr("cache-misses")));
}

TEST(Causes, NeedExplainInBothRuns) {
  auto plain = handled({{1000, 10 * kUs}});
  plain.rows.begin()->second.breakdown.reset();
  const auto comparison = diff_of(plain, handled({{1000, kMs}}));
  EXPECT_EQ(why(comparison), "");
  EXPECT_THAT(comparison.notes, ElementsAre(HasSubstr("only the run after has --explain")));
}

model::LatencyReport delayed_by(const std::string& holder, int64_t pid, uint64_t ns) {
  auto run = latency_run(info_at("db1"), {"comm", "pid"}, {"runq", "tracepoint"});
  run.top.emplace();
  auto& delays = record(run, {"app", pid}, ns, 1000).delays.emplace();
  delays.lost_ns = ns * 1000;
  delays.causes[{wait_in(Activity::kRunqueue, {}, {"task", holder, pid + 1})}].add(ns, ns * 1000);
  return run;
}

TEST(Causes, ComeFromTheDelaysOfTopToo) {
  const auto before = delayed_by("hog", 7, kMs);
  EXPECT_THAT(why(diff_of(before, delayed_by("hog", 90, 4 * kMs))),
              HasSubstr("Time waiting for a CPU held by hog grew from 1.0ms to 4.0ms per call"));
  EXPECT_THAT(why(diff_of(before, delayed_by("gzip", 90, kMs))), HasSubstr("no cause is named"));
  auto without = before;
  without.rows.clear();
  EXPECT_THAT(
      why(diff_of(before, without)),
      HasSubstr("are gone. They took 1.0ms on average. Time waiting for a CPU held by hog"));
}

}  // namespace
}  // namespace readlat::test
