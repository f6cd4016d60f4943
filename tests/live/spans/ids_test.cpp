// --span-id
#include "jobs.h"

namespace readlat::test {
namespace {

const Argv kQueued = words("--span usdt::queued,usdt::started");

TEST(SpanId, PairsJobsAcrossThreads) {
  const auto result = trace(words("--span func::enqueue,func::run_job --by args.kind "
                                  "--span-id args.id,args.job->id"),
                            jobs("queue=400"));
  expect_spans(result, 400 * kJobThreads);
  EXPECT_EQ(keyed(result),
            (Counts{{R"("mail")", 100 * kJobThreads}, {R"("print")", 300 * kJobThreads}}));
}

TEST(SpanId, MayBeAString) {
  expect_spans(trace(kQueued + words("--span-id str(arg1)"), jobs("queue=400")), 400 * kJobThreads);
}

TEST(SpanId, WhereChoosesAmongTheStarts) {
  const auto result =
      trace(kQueued + Argv{"--span-id", "arg0", "--where", "arg0 <= 10"}, jobs("queue=100"));
  EXPECT_EQ(result.total.ledger.entered, 10u);
  EXPECT_EQ(result.total.ledger.recorded, 10u);
  EXPECT_EQ(result.total.ledger.unmatched_returns, 0u);
}

TEST(SpanId, EachProcessHasItsOwn) {
  const auto result = trace(kQueued + words("--span-id arg0 --by pid"), jobs("fork=3 queue=500"));
  ASSERT_EQ(result.total.rows.size(), 4u);
  for (const auto& row : result.total.rows) EXPECT_EQ(row.count, 500 * kJobThreads);
  EXPECT_EQ(result.total.ledger.all_lost(), 0u);
}

TEST(SpanId, CrossesProcessesOnRequest) {
  const Argv options = kQueued + words("--span-id arg0");
  EXPECT_THAT(trace(options, jobs("hand_over=50")).err, HasSubstr("add --across-processes"));
  const auto result = trace(options + Argv{"--across-processes"}, jobs("hand_over=50"));
  EXPECT_EQ(result.total.ledger.recorded, 50 * kJobThreads);
  EXPECT_EQ(result.total.ledger.all_lost(), 0u);
}

TEST(SpanId, SpansThatNeverEndLeaveRoomForOthers) {
  const auto result = trace(kQueued + words("--span-id arg0 --max-threads 200 --by str(arg2)"),
                            jobs("drop=20000 queue=4"));
  const Ledger& ledger = result.total.ledger;
  EXPECT_EQ(ledger.recorded, 4 * kJobThreads);
  EXPECT_EQ(ledger.all_lost() + ledger.in_flight, 20'000u);
  EXPECT_GE(ledger.lost.at("pushed_out"), 20'000u - 250);
  EXPECT_THAT(result.err, HasSubstr("had no end for 20,000 of its 20,016 starts"));
}

TEST(SpanId, AProcessThatEndsLeavesNoSpanOpen) {
  const auto result = trace(kQueued + words("--span-id arg0"), jobs("fork=2 drop=30"));
  EXPECT_EQ(result.total.ledger.in_flight, 0u);
  EXPECT_EQ(result.total.ledger.lost, (Counts{{"never_returned", 90}}));
}

TEST(SpanId, OneThatCannotBeReadIsALostSpan) {
  const auto result = trace(kQueued + words("--span-id str(arg0)"), jobs("queue=5"));
  EXPECT_EQ(result.total.ledger.lost, (Counts{{"no_id", 5 * kJobThreads}}));
}

TEST(SpanId, AStringIsNeverCut) {
  const auto result =
      trace(kQueued + words("--span-id str(arg1)"), jobs("long_name=255 long_name=256"));
  EXPECT_EQ(result.total.ledger.lost, (Counts{{"never_returned", 1}, {"no_id", 1}}));
}

TEST(SpanId, OnlyTheBitsOfANumberCount) {
  expect_spans(
      trace(kQueued + words("--span-id (int32)arg0,(uint32)arg0"), jobs("first_id=-20 queue=10")),
      10 * kJobThreads);
}

TEST(SpanId, StartsThatRaceLeaveOneSpanAtMost) {
  const auto result = trace(kQueued + words("--span-id arg0"), jobs("race=100000"));
  const Ledger& ledger = result.total.ledger;
  EXPECT_EQ(ledger.entered, 100'000 * kJobThreads);
  EXPECT_LE(ledger.recorded, 1u);
  EXPECT_EQ(ledger.lost, (Counts{{"never_returned", ledger.entered - ledger.recorded}}));
  EXPECT_THAT(result.err, HasSubstr("one id starts several spans at a time"));
}

TEST(SpanId, BadOnesAreRefused) {
  const auto with = [](const std::string& options) {
    return run_readlat(kQueued + words(options + " --") + jobs(""));
  };
  expect_refusal(with("--span-id arg0,str(arg1)"), 2, {"a string at one end"});
  expect_refusal(with("--span-id arg2"), 2, {"arg2", "jobs:started"});
  expect_refusal(with("--span-id arg0,arg0,arg0"), 2, {"--span-id"});
  expect_refusal(with("--span-id arg0 --explain"), 2, {"--explain", "--span-id"});
  expect_refusal(with("--across-processes"), 2, {"--span-id"});
  expect_refusal(run_readlat(words("--syscall read --span-id arg0 -- true")), 2, {"--span"});
}

}  // namespace
}  // namespace readlat::test
