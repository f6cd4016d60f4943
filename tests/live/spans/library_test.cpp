// Spans, expressions and children in readlat::LatencyTrace.
#include "jobs.h"
#include "readlat/latency.h"

namespace readlat::test {
namespace {

/// Traces the workload `jobs` and its children while they do `steps`. The result is a snapshot of
/// the trace while it is still running.
LatencySnapshot snapshot_after(LatencyOptions options, const std::string& steps) {
  Process workload(jobs("wait " + steps));
  workload.await_out("waiting");
  options.pids = {workload.pid()};
  options.children = true;
  LatencyTrace running(options);
  EXPECT_EQ(workload.finish().status, 0);
  return running.snapshot();
}

Counts counts_by(const LatencySnapshot& snapshot, const std::string& key) {
  Counts counts;
  for (const auto& row : snapshot.rows) counts[row.key.at(key)] += row.count;
  return counts;
}

TEST(SpanLibrary, PairsJobsByAnIdInEveryChild) {
  const auto total = snapshot_after({.by = {"args.kind"},
                                     .spans = {"func::enqueue,func::run_job"},
                                     .span_id = {"args.id", "args.job->id"}},
                                    "fork=2 queue=400");
  EXPECT_EQ(counts_by(total, "args.kind"),
            (Counts{{"mail", 300 * kJobThreads}, {"print", 900 * kJobThreads}}));
  EXPECT_TRUE(total.ledger.lost.empty());
}

TEST(SpanLibrary, PairsAcrossProcessesAndHeedsConditions) {
  const auto total = snapshot_after({.where = {"arg0 <= 10"},
                                     .spans = {"usdt::queued,usdt::started"},
                                     .span_id = {"arg0"},
                                     .across_processes = true},
                                    "hand_over=50");
  EXPECT_EQ(total.ledger.recorded, 10u);
  EXPECT_EQ(total.dropped.calls, 50 * kJobThreads - 10);
}

TEST(SpanLibrary, CountsTheOpenSpansOfAnEndedProcessAsLost) {
  const auto total = snapshot_after({.spans = {"usdt::queued,usdt::started"}, .span_id = {"arg0"}},
                                    "fork=2 drop=30");
  EXPECT_EQ(total.ledger.in_flight, 0u);
  EXPECT_EQ(total.ledger.lost, (Counts{{"never_returned", 90}}));
}

TEST(SpanLibrary, ASnapshotNamesStacks) {
  const auto total = snapshot_after({.functions = {":enqueue"}, .by = {"stack"}}, "queue=10");
  ASSERT_EQ(total.rows.size(), 1u);
  EXPECT_THAT(total.rows[0].key.at("stack"), HasSubstr("new_job"));
}

TEST(SpanLibrary, RefusesASpanWithOnePoint) {
  const auto start = [] { const LatencyTrace one({.pids = {getpid()}, .spans = {"func::work"}}); };
  EXPECT_THAT(start, testing::ThrowsMessage<Error>(HasSubstr("is not two")));
}

}  // namespace
}  // namespace readlat::test
