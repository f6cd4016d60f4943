// -e without --explain: counters for each row and each slow call.
#include "support/json.h"
#include "ways.h"

namespace readlat::test {
namespace {

class Events : public EveryWay {};
RUN_EVERY_WAY(Events);

TEST_P(Events, AreThoseOfTheCallsOwnThread) {
  // While the sleepers are switched out, the others take faults on their CPU.
  const auto traced =
      trace(reads({"--by", "comm", "-e", "page-faults,context-switches", "--slowest", "3"}),
            calls("cpu=0 thread=3 [ read name=sleeper park ] parked=3 "
                  "fork [ read name=faulting read_fresh=300 ] sleep=300 release join"));
  const auto total = json_lines(traced.out).back();
  size_t checked = 0;
  for (const auto& row : total.at("rows")) {
    const auto& comm = row.at("key").at("comm");
    if (comm != "sleeper" && comm != "faulting") continue;
    ++checked;
    const auto& sums = row.at("events").at("sums");
    EXPECT_EQ(row.at("events").at("calls"), comm == "sleeper" ? 3 : 300) << row;
    EXPECT_EQ(sums.at("page-faults"), comm == "sleeper" ? 0 : 300) << row;
    EXPECT_GE(sums.at("context-switches"), comm == "sleeper" ? 3 : 0) << row;
    EXPECT_FALSE(row.contains("explain"));
  }
  EXPECT_EQ(checked, 2 * targets().size()) << traced;
  ASSERT_EQ(total.at("slowest").size(), 3);
  for (const auto& call : total.at("slowest")) {
    EXPECT_EQ(call.at("comm"), "sleeper");
    EXPECT_EQ(call.at("events").at("page-faults"), 0);
    EXPECT_GE(call.at("events").at("context-switches"), 1);
  }
}

TEST(EventOptions, AreRefusedWhereTheyWouldBeDropped) {
  expect_refusal(
      run_readlat({"--syscall", "read", "-e", "page-faults", "--format", "csv", "--", "true"}), 2,
      {"would drop -e"});
}

}  // namespace
}  // namespace readlat::test
