// top's lost time, against the workload's own clock.

#include "stage.h"

namespace readlat::test {
namespace {

/// The workload's clock takes in the wait for a CPU after the sleep, which top puts in `runq`.
void expect_own_time(const Delayed& run, const Stage& stage, const std::string& target,
                     const std::string& victim) {
  const auto own_ns = static_cast<double>(stage.fact(victim + ".lost_ns"));
  const double lost_ns = run.sum("lost_ns", target, victim);
  EXPECT_LE(lost_ns, own_ns * 1.1) << run;
  EXPECT_GE(lost_ns + run.sum("lost_ns", "runq", victim), own_ns * 0.85) << run;
  EXPECT_GE(lost_ns, own_ns / 2) << run;
}

/// Throws unless the ranking has such a line. A slow machine can have other findings above it.
const Json& line_of(const Delayed& run, const std::string& program, const std::string& target) {
  for (const auto& line : run.json.at("top").at("lines")) {
    if (line.at("key").value("program", Json()) == program && line.at("target") == target)
      return line;
  }
  throw std::runtime_error("no line of " + program + testing::PrintToString(run));
}

void expect_crowd(const Delayed& run, const Stage& stage) {
  expect_own_time(run, stage, "flock", "crowd");
  // Each of the 32 threads locks and unlocks.
  EXPECT_EQ(run.sum("count", "flock", "crowd"), 64) << run;
  const double lost_ns = run.sum("lost_ns", "flock", "crowd");
  EXPECT_NEAR(run.blamed_ns("flock", "crowd", "/file", stage.path("crowd.lock")), lost_ns,
              lost_ns / 10)
      << run.causes("flock", "crowd");
  EXPECT_EQ(line_of(run, "crowd", "flock").at("cause"), "file lock held by gate");
}

void expect_mutex(const Delayed& run, const Stage& stage) {
  expect_own_time(run, stage, "futex", "cache");
  EXPECT_GT(run.blamed_ns("futex", "cache", "/wait/holder/tid", stage.fact("compactor.tid")),
            run.sum("lost_ns", "futex", "cache") * 0.9)
      << run.causes("futex", "cache");
  EXPECT_GT(run.blamed_ns("futex", "cache", "/wait/lock", "table_lock"), 0);
  EXPECT_EQ(line_of(run, "cache", "futex").at("cause"), "lock held by compactor");
}

void expect_stuck(const Delayed& run, const Stage& stage) {
  const Json& line = line_of(run, "late", "flock");
  EXPECT_EQ(line.at("stuck"), 1);
  EXPECT_EQ(line.at("cause"), "file lock held by keeper");
  EXPECT_GE(line.at("lost_ns"), 400 * kMillisecond);
  EXPECT_EQ(run.json.at("running").at(0).at("tid"), stage.fact("late.pid")) << run;
  for (const auto& call : run.json.at("running"))
    EXPECT_TRUE(call.at("comm") == "late" || call.at("target") == "runq") << call;
}

void expect_idle_daemons(const Delayed& run) {
  double lost_ns = 0;
  for (const auto& row : run.json.at("rows")) {
    const Json comm = row.at("key").value("comm", Json());
    if (comm.is_string() && comm.get<std::string>().starts_with("d-") && row.at("target") != "runq")
      lost_ns += row.at("lost_ns").get<double>();
  }
  // Each of their waits takes 200 ms or more.
  EXPECT_LT(lost_ns, 150 * kMillisecond) << run;
  EXPECT_GE(run.json.at("where").at("dropped"), 20) << run;
}

// Starting is slow in a guest, so one run serves four scenes.
TEST(Lost, LocksLoseWhatTheWorkloadMeasuredAndIdleWaitsNothing) {
  Stage stage("daemons crowd mutex stuck");
  Tracer tracer(words(kTop) + stage.whom());
  stage.play("daemons mutex stuck");
  stage.play("crowd");
  const Delayed run(tracer.stop());
  expect_crowd(run, stage);
  expect_mutex(run, stage);
  expect_stuck(run, stage);
  expect_idle_daemons(run);
}

TEST(Lost, ProcessesThatComeAndGoLoseNoCallsAndHideNoLaterVictim) {
  Stage stage("churn flock");
  Tracer tracer(words(kTop + " --max-keys 20") + stage.whom());
  stage.play("churn");
  stage.play("flock");
  const Delayed run(tracer.stop());
  EXPECT_EQ(run.total.count("getuid"), 3000U) << run;
  Counts lost = run.total.ledger.lost;
  lost.erase("never_returned");  // Each process ends in exit_group.
  EXPECT_THAT(lost, IsEmpty()) << run;
  const Json& finding = run.finding_of("app", "flock");
  EXPECT_EQ(finding.at("pid"), stage.fact("app.pid"));
  EXPECT_THAT(finding.at("text").get<std::string>(), HasSubstr("held by backup"));
  expect_own_time(run, stage, "flock", "app");
}

TEST(Stuck, ACallThatWaitedBeforeTheRunIsFoundAndIdleOnesAreNot) {
  Stage stage("daemons stuck");
  stage.play("stuck");
  const auto run = watch(stage, "daemons");
  expect_stuck(run, stage);
  const Json& finding = run.finding_of("late", "flock");
  EXPECT_EQ(finding.at("stuck"), 1);
  EXPECT_EQ(finding.at("pid"), stage.fact("late.pid"));
  EXPECT_THAT(finding.at("text").get<std::string>(),
              AllOf(HasSubstr("is stuck in flock on " + stage.path("stuck.lock")),
                    HasSubstr("held by keeper")));
  EXPECT_EQ(run.json.at("/running/0/began_earlier"_json_pointer), true);
}

TEST(Stuck, OneThatEndsBeforeTheFirstIntervalKeepsItsTime) {
  const TempDir folder;
  // The holder lets go 0.4 s after readlat has said that it is tracing.
  const Result result = run_shell("cd " + folder.path() + R"(
    flock lock sh -c 'touch held; until grep -qs Tracing err; do sleep 0.02; done; sleep 0.4' &
    until [ -e held ]; do sleep 0.02; done
    flock lock true & waiter=$!
    until grep -q -- "-> FLOCK .* $waiter " /proc/locks; do sleep 0.02; done
    "$READLAT" top --format json -p $waiter 2>err)");
  ASSERT_EQ(result.status, 0) << result;
  const Json finding = json_lines(result.out).back().at("top").at("findings").at(0);
  EXPECT_EQ(finding.at("target"), "flock");
  EXPECT_EQ(finding.at("stuck"), 0);
  EXPECT_GE(finding.at("lost_ns"), 400 * kMillisecond);
}

TEST(Idle, WaitsThatOnlyLookLikeThoseForAMutexLoseNothing) {
  const TempDir folder;
  const Result result = run_shell("cd " + folder.path() + R"(
    musl-gcc -static -s -x c -o idler - <<END || exit
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
int count = 2;
void* work(void* unused) {
  for (pthread_mutex_lock(&mutex);;) pthread_cond_wait(&has_work, &mutex);
}
int main(void) {
  pthread_create(&(pthread_t){0}, NULL, work, NULL);
  syscall(SYS_futex, &count, 0, 2, &(struct timespec){0, 400000000});
  pthread_cond_signal(&has_work);
  usleep(400000);
}
END
    "$READLAT" top --format json -- ./idler)");
  ASSERT_EQ(result.status, 0) << result;
  const Json total = json_lines(result.out).back();
  uint64_t lost_ns = 0, waits = 0;
  for (const auto& row : total.at("rows")) {
    if (row.at("target") != "futex") continue;
    lost_ns += row.at("lost_ns").get<uint64_t>();
    waits += row.at("count").get<uint64_t>();
  }
  EXPECT_GE(waits, 1U);
  EXPECT_LT(lost_ns, 100 * kMillisecond) << total.at("top");
}

TEST(SavedTop, IsValidAndReadsBackInEveryFormat) {
  const std::string scenes = "flock mutex stuck";
  Stage stage(scenes);
  const auto run = watch(stage, scenes);
  ASSERT_EQ(run.findings().size(), 3U) << run;
  run.expect_schema();
  const Json again = Json::parse(run.report({"--format", "json"}));
  EXPECT_EQ(again.at("top"), run.json.at("top"));
  const std::string text = run.report(), html = run.report({"--format", "html"});
  for (const auto& finding : run.findings()) {
    EXPECT_THAT(text, HasSubstr(finding.at("next").get<std::string>()));
    EXPECT_THAT(html, HasSubstr(finding.at("text").get<std::string>()));
  }
}

TEST(SavedTop, ACommandGivesOnePageOfHtml) {
  const TempDir folder;
  const Result result = run_readlat({"top", "--format", "html", "--", "sh", "-c",
                                     R"(echo flock | "$0" "$1" flock >/dev/null)",
                                     workload("scenes"), folder.path()});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.out, AllOf(HasSubstr("<html"), ContainsRegex("app lost [^<]*held by backup")));
}

}  // namespace
}  // namespace readlat::test
