#include "model/compare/comparison.h"
#include "unit/saved/files.h"

namespace readlat::test {
namespace {

template <class Report>
void expect_output(render::Trait trait, const Report& report) {
  const auto names = render::format_names(trait);
  EXPECT_GE(names.size(), 2U);
  for (const auto& name : names) {
    if (render::format_named(name).has(render::kEachSample)) continue;  // It has no summary.
    EXPECT_NE(written(name, report), "") << name;
  }
}

TEST(Formats, WriteEveryReportThatTheyClaimToHold) {
  auto run = latency_run(info_at("db1"));
  record(run, {}, 1000);
  const auto profile = profile_run(info_at("db1"), {"main"}, 1);
  auto by_stack = latency_run(info_at("db1"), {"stack"});
  record(by_stack, {std::string("main;read")}, 1000);
  expect_output(render::kLatency, by_stack);
  expect_output(render::kCounters, model::CounterReport{.rows = {counter("cycles", 1)}});
  expect_output(render::kProfile, profile);
  expect_output(render::kEventList, model::EventList{.rows = {{.name = "cycles"}}});
  expect_output(render::kComparison,
                model::compare({.latency = by_stack}, {.latency = by_stack}, {}));
  expect_output(render::kSavedRuns, model::Runs{.latency = run, .samples = {profile}});
}

TEST(Formats, OfPerfLeaveOutTheTotalAfterIntervals) {
  const model::CounterReport total{.rows = {counter("cycles", 1)}};
  auto interval = total;
  interval.info.scope = model::Scope::kInterval;
  for (const char* name : {"csv", "perf-json"}) {
    EXPECT_NE(written(name, total), "");
    EXPECT_EQ(written(name, interval, total), written(name, interval));
  }
}

}  // namespace
}  // namespace readlat::test
