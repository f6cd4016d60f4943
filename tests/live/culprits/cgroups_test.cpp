// A quota, a neighbour, reclaim and dirty pages have to be told apart, and their cgroup named.

#include "blamed.h"

namespace readlat::test {
namespace {

/// Fails the test unless the verdict names the case's cgroup and has `words`, but none of `others`.
void expect_limit(const Blamed& run, const std::string& words, const std::string& others) {
  EXPECT_EQ(run.it.at("finding"), "slow") << run;
  EXPECT_THAT(run.verdict, HasSubstr(run.fact("cgroup"))) << run;
  // A cgroup has its case's name, which must not stand in for the words.
  EXPECT_THAT(run.verdict, AllOf(ContainsRegex("[^/]" + words), Not(ContainsRegex(others)))) << run;
}

TEST(CgroupGuest, AQuotaIsBlamedAndNotTheTaskThatRanMeanwhile) {
  const auto run = blame_handle("quota");
  expect_limit(run, "quota", "idler|/other");
  EXPECT_EQ(run.it.at("cause"), "runqueue") << run;
  EXPECT_EQ(run.longest_wait().value("cgroup", ""), "/quota") << run;
  run.expect_share_of_cause(run.wait_share("/waker/kind", "quota"));
}

TEST(CgroupGuest, OfNestedQuotasTheOneThatThrottlesIsBlamed) {
  const auto run = blame_handle("nested");
  expect_limit(run, "quota", "inner");
  run.expect_share_of_cause(run.wait_share("/cgroup", "/nested"));
}

TEST(CgroupGuest, AQuotaThatIsNotUsedUpIsNotBlamed) {
  const auto run = blame_handle("no-quota");
  EXPECT_EQ(run.wait_share("/waker/kind", "quota"), 0) << run;
  EXPECT_THAT(run.it.at("waits").dump(), Not(HasSubstr(R"("kind":"quota")")));
  run.expect_nothing_blamed();
}

TEST(CgroupGuest, ANeighbourIsNamedWithItsCgroup) {
  const auto run = blame_handle("neighbour");
  EXPECT_EQ(run.it.at("cause"), "runqueue") << run;
  EXPECT_THAT(run.verdict, AllOf(HasSubstr("hog"), HasSubstr("/other"), Not(HasSubstr("quota"))));
  EXPECT_EQ(run.longest_wait().value("cgroup", ""), "/other") << run;
  run.expect_share_of_cause(run.wait_share("/waker/pid", run.own.at("neighbour_pid")));
}

TEST(CgroupGuest, SleepingOverTheMemoryLimitIsNamed) {
  const auto run = blame_handle("high");
  expect_limit(run, "(reclaim|memory)", "quota|dirty");
  run.expect_share_of_cause(run.wait_share("/cgroup", "/high"));
}

TEST(CgroupGuest, ReclaimOnTheCpuIsNamed) {
  const auto run = blame_handle("reclaim");
  expect_limit(run, "reclaim", "quota|dirty");
  EXPECT_EQ(run.it.at("cause"), "on_cpu") << run;
  run.expect_share_of_cause(run.tree_share("try_to_free_mem_cgroup_pages"));
}

TEST(CgroupGuest, ThrottlingOfDirtyPagesIsNamed) {
  const auto run = blame_handle("dirty");
  expect_limit(run, "dirty", "quota|reclaim");
  // The workload's clock also takes in a wait for the journal, which is long if the host is slow.
  const double throttled = run.wait_share("/cgroup", "/dirty");
  EXPECT_GT(throttled, 0.4) << run;
  run.expect_share_of_cause(throttled + run.tree_share("jbd2_journal_get_write_access"));
}

}  // namespace
}  // namespace readlat::test
