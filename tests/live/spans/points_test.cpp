// Spans within one thread, between points of every kind.
#include "jobs.h"

namespace readlat::test {
namespace {

/// The spans overlap in each thread, and each holds the workload's sleep.
void expect_transactions(const Argv& spans, Argv options) {
  for (const auto& span : spans) options = options + Argv{"--span", span};
  const auto result = trace(options, jobs("transact=10"));
  EXPECT_EQ(result.total.rows.size(), spans.size());
  for (const auto& row : result.total.rows) {
    EXPECT_EQ(row.count, 10 * kJobThreads) << row.target << result;
    expect_own_time(result, row.sum_ns);
  }
}

TEST(Points, EachKindStartsAndEndsASpan) {
  expect_transactions({"func::prepare,return::commit", "return::prepare,syscall:getpgid",
                       "sys_exit_getppid,func::commit", "syscall:getppid,sys_exit_getpgid"},
                      {});
}

TEST(Points, ValuesComeFromTheStart) {
  const auto by = [](const std::string& options) {
    return keyed(trace(words(options), jobs("transact=3")));
  };
  EXPECT_EQ(by("--span func::prepare,func::commit --by args.number"),
            (Counts{{"0", kJobThreads}, {"1", kJobThreads}, {"2", kJobThreads}}));
  EXPECT_EQ(by("--span return::prepare,func::commit --by ret"),
            (Counts{{"0", 2 * kJobThreads}, {"1", kJobThreads}}));
  expect_refusal(run_readlat(words("--span func::prepare,func::commit --by ret --") + jobs("")), 2,
                 {"ret", "start"});
}

/// Each of the points is both ends of a span.
void expect_gaps(const Argv& points, Argv options) {
  for (const auto& point : points) options = options + Argv{"--span", point + ',' + point};
  const auto result = trace(options, jobs("transact=5"));
  EXPECT_EQ(result.total.rows.size(), points.size());
  for (const auto& row : result.total.rows) {
    EXPECT_EQ(row.count, 4 * kJobThreads) << row.target;
    EXPECT_GE(row.min_ns, 2 * kMillisecond) << row.target;
  }
}

TEST(Points, OneThatIsBothEndsTimesTheGaps) {
  expect_gaps({"func::prepare", "return::prepare", "syscall:getppid", "sys_exit_getppid"}, {});
}

// The first files of two new file systems get the same inode number.
TEST(Points, CopiesOnTwoFileSystemsAreTwoPoints) {
  const TempDir one;
  const TempDir other;
  const Argv with_copies{
      "unshare",
      "--mount",
      "sh",
      "-ec",
      R"(for to in "$1" "$2"; do mount -t tmpfs none "$to"; cp "$0" "$to"; done; shift 2; exec "$@")",
      workload("probes"),
      one / "",
      other / ""};
  const auto span = "func:" + one / "probes" + ":constant,func:" + other / "probes" + ":constant";
  const auto result =
      parse_trace(run(with_copies + trace_command({"--span", span}, {other / "probes", "sites"})));
  EXPECT_EQ(result.total.ledger.entered, 0u) << result;
}

TEST(Points, ExplainFindsTheWaitBetweenThem) {
  const auto result =
      trace(words("--span func::prepare,func::commit --explain"), jobs("transact=10"));
  expect_spans(result, 10 * kJobThreads);
  const Json explanation = total_of(result).at("explanations").at(0);
  EXPECT_GE(explanation.at("typical").at("interruptible_ns"), 1.9 * kMillisecond);
  EXPECT_THAT(explanation.at("verdict").get<std::string>(), HasSubstr("do_nanosleep"));
}

TEST(Points, AnEndInAnotherThreadGetsAWarning) {
  const auto result = trace(words("--span func::enqueue,func::run_job"), jobs("queue=100"));
  EXPECT_EQ(result.total.ledger.recorded, 0u);
  EXPECT_THAT(result.err, HasSubstr("had no end for 400 of its 400 starts"));
  EXPECT_THAT(result.err, HasSubstr("--span-id"));
}

TEST(PointsGuest, KernelFunctionsStartAndEndSpans) {
  for (const auto& backend : distinct_backends()) {
    SCOPED_TRACE(backend);
    expect_transactions(
        {"func:sys_getppid,return:sys_getpgid", "return:sys_getppid,return:sys_getpgid"},
        {"--backend", backend});
    expect_gaps({"func:sys_getppid", "return:sys_getppid"}, {"--backend", backend});
  }
}

}  // namespace
}  // namespace readlat::test
