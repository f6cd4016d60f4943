// Calls that wait for another process's answer.

#include "blamed.h"

namespace readlat::test {
namespace {

/// The parameter is the case.
using Backend = testing::TestWithParam<std::string>;

TEST_P(Backend, IsNamedAndIsNotIdle) {
  const auto run = blame_handle(GetParam());
  EXPECT_EQ(run.it.at("finding"), "slow") << run;
  EXPECT_EQ(run.it.at("cause"), "blocked") << run;
  EXPECT_EQ(run.it.at("idle_left_out"), 0) << run;
  for (const auto& hump : run.it.at("humps")) EXPECT_EQ(hump.at("idle"), false) << hump;
  EXPECT_THAT(run.verdict,
              AllOf(HasSubstr("ask_backend"), Not(ContainsRegex("idle wait|not idle|cache"))));
  run.expect_share_of_cause(run.tree_share("ask_backend"));

  const Json& wait = run.longest_wait();
  if (GetParam() == "tcp" || GetParam() == "poll") {
    EXPECT_EQ(wait.at("waker").at("name"), "NET_RX") << run;
  } else {
    EXPECT_EQ(wait.at("waker").value("pid", Json()), run.own.at("culprit_pid")) << run;
    EXPECT_EQ(wait.at("waker").value("tid", Json()), run.own.at("culprit_tid")) << run;
  }
  EXPECT_THAT(wait.at("frames"), Contains("main")) << run;
  EXPECT_FALSE(wait.contains("lock")) << run;
  if (GetParam() == "pipe") {
    EXPECT_FALSE(wait.contains("peer")) << run;
    EXPECT_THAT(run.verdict, HasSubstr(run.own.at("culprit_pid").dump()));
  } else {
    EXPECT_THAT(wait.value("peer", ""), HasSubstr(run.fact("peer"))) << run;
    EXPECT_THAT(run.verdict, HasSubstr(run.fact("peer")));
  }
}

INSTANTIATE_TEST_SUITE_P(Here, Backend, testing::Values("tcp", "poll", "unix", "pipe"), kCaseName);
INSTANTIATE_TEST_SUITE_P(Guest, Backend, testing::Values("tcp", "poll", "unix"), kCaseName);

TEST(BackendControl, BlamesNothing) {
  blame_handle("no-tcp").expect_nothing_blamed();
}

TEST(IdleOption, KeepMakesASystemCallsWaitForInputTheCause) {
  const auto run = blame(words("--syscall recvfrom --explain --idle keep --tail 20ms"), "tcp", 500);
  EXPECT_EQ(run.total.at("tail").at("idle"), "keep");
  EXPECT_EQ(run.it.at("finding"), "slow") << run;
  EXPECT_EQ(run.it.at("idle_left_out"), 0) << run;
  // Ten were planted. A stall before a call, or an unreported switch, takes one away.
  EXPECT_GE(run.tail("count"), 8) << run;
  EXPECT_THAT(run.verdict, HasSubstr(run.fact("peer")));
}

TEST(IdleOption, DropLeavesOutAUserFunctionsWaitForInput) {
  const auto traced =
      trace(explain_handle() + words("--idle drop"), culprits(words("tcp helper"), 500));
  const Blamed run{Inquiry(traced), "helper"};
  EXPECT_EQ(run.total.at("tail").at("idle"), "drop");
  EXPECT_GE(run.it.at("idle_left_out"), 10) << run;
  EXPECT_THAT(run.verdict, AllOf(HasSubstr("rebuild_index"), Not(HasSubstr("ask_backend"))));
}

TEST(IdleOption, RefusesAnotherWord) {
  const Argv options = explain_handle() + words("--idle hide");
  expect_refusal(run(trace_command(options, culprits({"tcp"}))), 2, {"hide", "keep", "drop"});
}

}  // namespace
}  // namespace readlat::test
