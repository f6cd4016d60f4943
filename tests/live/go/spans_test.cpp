#include "traced.h"

namespace readlat::test {
namespace {

using GoSpans = GoTrace;
READLAT_GO_SUITE(GoSpans);

TEST_P(GoSpans, BelongToAGoroutineAndStartOnce) {
  const auto traced =
      trace(words("--span func::main.handle,return::main.handle"), command("grow 200", "stripped"));
  const Row& row = traced.total.rows.at(0);
  EXPECT_EQ(row.count, printed(traced, "handle"));
  EXPECT_GE(row.min_ns, 2 * kMillisecond);
  EXPECT_LE(row.sum_ns, printed(traced, "total_ns"));
  expect_all_timed(traced);
}

TEST_P(GoSpans, EndWithTheirGoroutine) {
  const auto traced =
      trace_alive("--span func::main.begin,func::main.end", "abandon 1000", "ended=");
  const auto ended = printed(traced, "ended");
  EXPECT_EQ(traced.total.ledger.recorded, ended);
  EXPECT_EQ(traced.total.ledger.lost, (Counts{{"never_returned", 1000 - ended}}));
  EXPECT_EQ(traced.total.ledger.in_flight, 0);
}

TEST_P(GoSpans, CrossGoroutinesByAnId) {
  const auto traced = trace(words("--span func::main.enqueue,func::main.runJob --span-id args.id"),
                            command("jobs 10"));
  const Row& row = traced.total.rows.at(0);
  EXPECT_EQ(row.count, 10);
  EXPECT_GE(row.min_ns, 5 * kMillisecond);
  EXPECT_LE(row.sum_ns, printed(traced, "waited_ns"));
  expect_all_timed(traced);
}

TEST_P(GoSpans, NeedAnIdToLeaveGo) {
  const auto result =
      run(trace_command(words("--span func::main.begin,syscall:write"), command("jobs 1")));
  EXPECT_NE(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("--span-id"));
}

}  // namespace
}  // namespace readlat::test
