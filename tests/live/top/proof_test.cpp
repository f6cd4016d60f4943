// top has to find one planted cause on a whole machine, among idle daemons, and nothing else.

#include <sys/resource.h>

#include "stage.h"

namespace readlat::test {
namespace {

constexpr const char* kSlowDisk = "/run/slow-disk";

void expect_one_screen(const std::string& text) {
  EXPECT_LE(std::ranges::count(text, '\n'), 45) << text;
}

/// The first finding has to be of this victim and target, and to match `cause`. The command that it
/// suggests has to print `revealed` when the scene is played again.
void expect_found(Stage& stage, const std::string& scene, const std::string& victim,
                  const std::string& target, const std::string& cause,
                  const std::string& revealed) {
  const auto run = watch(stage, "daemons " + scene);
  ASSERT_THAT(run.findings(), Not(IsEmpty())) << run;
  const Json& first = run.findings().at(0);
  const std::string sentence = first.at("text");
  EXPECT_EQ(first.at("program"), victim) << run;
  EXPECT_EQ(first.at("pid"), stage.fact(victim + ".pid")) << run;
  EXPECT_EQ(first.at("target"), target) << run;
  EXPECT_THAT(sentence, AllOf(testing::StartsWith(victim + " lost "), ContainsRegex(cause))) << run;
  // A daemon can really wait for a CPU, if the machine stalls. Its calls are idle all the same.
  for (const auto& finding : run.findings()) {
    const bool is_daemon = finding.at("text").get<std::string>().starts_with("d-");
    EXPECT_TRUE(!is_daemon || finding.at("target") == "runq") << run;
  }

  const std::string text = run.report();
  expect_one_screen(text);
  EXPECT_THAT(text, HasSubstr(victim + " lost "));
  EXPECT_THAT(follow(first.at("next"), stage, scene), HasSubstr(revealed)) << first;
}

TEST(ProofGuest, AFileLock) {
  Stage stage("daemons flock");
  expect_found(stage, "flock", "app", "flock", stage.path("flock.lock") + ", held by backup",
               "backup");
}

TEST(ProofGuest, ARealTimeHog) {
  Stage stage("daemons hog");
  expect_found(stage, "hog", "player", "runq", "for a CPU.* hog .*real-time", "hog");
}

TEST(ProofGuest, ASlowFsync) {
  Stage stage("daemons fsync", kSlowDisk);
  expect_found(stage, "fsync", "db", "fsync", stage.path("fsync.data") + ".* the disk", "vdb");
}

TEST(ProofGuest, ACpuQuota) {
  Stage stage("daemons work");
  const Limited limited(stage.pid("batch"), "10000 100000");
  expect_found(stage, "work", "batch", "runq", "CPU quota of .*/limited", "quota");
}

/// If the host stalls a guest, its threads really wait for a CPU, and top is right to say so. A run
/// whose only findings are such waits is therefore repeated, and the last one counts.
Delayed watch_healthy(Stage& stage, const std::vector<std::string>& scenes) {
  constexpr int kAttempts = 4;
  for (int attempt = 1;; ++attempt) {
    Tracer tracer(words(kTop));
    // Emulated, readlat itself needs enough of a CPU to hold up a busy process.
    EXPECT_EQ(setpriority(PRIO_PROCESS, static_cast<id_t>(tracer.pid()), PRIO_MAX), 0);
    for (const auto& scene : scenes) stage.play(scene);
    Delayed run(tracer.stop());
    const auto is_wait = [](const Json& finding) { return finding.at("target") == "runq"; };
    if (attempt == kAttempts || run.findings().empty() ||
        !std::ranges::all_of(run.findings(), is_wait))
      return run;
  }
}

TEST(ProofGuest, Nothing) {
  Stage stage("daemons");
  const auto run = watch_healthy(stage, {"daemons"});
  EXPECT_THAT(run.findings(), IsEmpty()) << run;
  EXPECT_GE(run.json.at("where").at("dropped"), 20) << run;
  const std::string text = run.report();
  EXPECT_THAT(text, HasSubstr("Nothing is delayed"));
  EXPECT_THAT(text + run.err, Not(ContainsRegex("stuck|warning")));
  expect_one_screen(text);
}

TEST(SurveyGuest, ABusyMachineReadsAsHealthy) {
  Stage stage("daemons pipeline loops");
  const auto run = watch_healthy(stage, {"pipeline", "loops"});
  EXPECT_THAT(run.findings(), IsEmpty()) << run;
  EXPECT_GT(run.sum("count", "read", "quick"), 1000) << run;
  EXPECT_GT(run.sum("lost_ns", "write", "producer"), 100 * kMillisecond) << run;
}

TEST(SurveyGuest, SleepsInPageFaultsAreFound) {
  Stage stage("daemons fault", kSlowDisk);
  const auto run = watch(stage, "fault");
  const Json& finding = run.finding_of("reader", "page_fault");
  EXPECT_THAT(finding.at("text").get<std::string>(), ContainsRegex("page faults.* the disk"));
  // The disk answers its first few requests at once, which may be before their threads sleep.
  EXPECT_GE(run.sum("count", "page_fault", "reader"), 60) << run;
  const auto own_ns = static_cast<double>(stage.fact("reader.lost_ns"));
  const double lost_ns = run.sum("lost_ns", "page_fault", "reader");
  EXPECT_LE(lost_ns, own_ns * 1.01) << run;
  EXPECT_GE(lost_ns + run.sum("lost_ns", "runq", "reader"), own_ns * 0.8) << run;
}

TEST(SurveyGuest, AGivenFunctionHasItsRowsAndItsLostTime) {
  const Delayed run(trace(words("top --func vfs_read --by comm"),
                          calls("thread [ name=quick read=500 ] thread [ name=idle park ] "
                                "parked=1 sleep=300 release")));
  EXPECT_EQ(run.json.at("top").at("has_targets"), true);
  EXPECT_EQ(run.total.counts_by("vfs_read", "comm"), (Counts{{"quick", 500}, {"idle", 1}})) << run;
  EXPECT_GE(run.sum("sum_ns", "vfs_read", "idle"), 300 * kMillisecond);
  EXPECT_LT(run.sum("lost_ns", "vfs_read", "idle"), 100 * kMillisecond) << run;
}

}  // namespace
}  // namespace readlat::test
