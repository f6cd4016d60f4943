#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "unit/top/made_top.h"

namespace readlat::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

render::TopFinding only_finding(const std::string& call, const model::DelayCause& cause,
                                uint64_t ns, uint64_t times = 1) {
  Survey run;
  run.delay("app", 12, call, cause, ns, times);
  return run.findings().at(0);
}

TEST(TopFindings, NameTheVictimTheCauseAndTheNextCommand) {
  const auto lock = only_finding("flock", file_lock(), 600 * kMs);
  EXPECT_EQ(lock.text, "app lost 0.6 s in flock on /srv/app.lock, held by backup (pid 7)");
  EXPECT_EQ(lock.cause, "file lock held by backup");
  EXPECT_EQ(lock.next, "readlat --syscall flock --explain --comm app -d 10");
  EXPECT_EQ(lock.pid, 12);

  const auto hog = only_finding("runq", cpu_taken_by(task_named("hog", 9, true)), 966 * kMs, 3);
  EXPECT_EQ(hog.text, "app lost 2.9 s waiting for a CPU, held by hog (pid 9), a real-time task");
  EXPECT_EQ(hog.cause, "CPU held by hog (real-time)");
  EXPECT_EQ(hog.next, "readlat --runq --slower-than 10ms --comm app -d 10");

  const auto disk = only_finding("fsync", disk_wait(), 20 * kMs, 100);
  EXPECT_EQ(disk.text, "app lost 2 s in fsync on /mnt/wal, waiting for the disk");
  EXPECT_EQ(disk.cause, "disk");
  EXPECT_THAT(disk.next, StartsWith("readlat --disk --queued"));

  const auto quota = only_finding("runq", cpu_quota(), 80 * kMs, 30);
  EXPECT_EQ(quota.text,
            "app lost 2.4 s waiting for a CPU, throttled by the CPU quota of container web");
  EXPECT_EQ(quota.cause, "CPU quota of container web");

  EXPECT_EQ(only_finding("write", full_pipe(), 1500 * kMs).cause, "pipe full, read by gzip");
  EXPECT_EQ(only_finding("munmap", on_the_cpu(), 1500 * kMs).cause, "on the CPU");
  EXPECT_THAT(only_finding("page_fault", disk_wait(), 300 * kMs).next,
              StartsWith("readlat sample -e major-faults"));
}

TEST(TopFindings, BlameNeitherAnInterruptNorABystander) {
  const auto cause_in = [](const std::vector<std::string>& frames, const model::Waker& waker) {
    return only_finding("read", {asleep_in(frames, waker, model::Activity::kBlocked)}, 300 * kMs)
        .cause;
  };
  const model::Waker interrupt{"interrupt", "unknown"};
  EXPECT_EQ(cause_in({"jbd2_log_wait_commit"}, task_named("jbd2/vda", 3)), "disk");
  EXPECT_EQ(cause_in({"reclaim_throttle", "shrink_node"}, interrupt), "memory reclaim");
  EXPECT_EQ(cause_in({"io_schedule", "balance_dirty_pages"}, interrupt), "too many dirty pages");
  EXPECT_EQ(cause_in({"io_schedule", "nfs_file_read [nfs]"}, interrupt), "file server");
  EXPECT_EQ(cause_in({"msleep"}, interrupt), "blocked in msleep");
  EXPECT_EQ(cause_in({"rwsem_down_write_slowpath", "do_unlinkat"}, task_named("rm", 5)),
            "kernel lock held by rm");
}

TEST(TopFindings, ABusyHealthyMachineHasNone) {
  Survey run(10);
  run.delay("tar", 1, "write", full_pipe(), 40 * kMs, 240);
  run.delay("java", 2, "munmap", on_the_cpu(), 400 * kMs, 5);
  run.delay("redis", 3, "runq", cpu_taken_by(task_named("bench", 4)), kMs / 20, 160'000);
  run.delay("cc1plus", 5, "runq", cpu_taken_by(task_named("as", 6)), 3 * kMs, 1000);
  run.delay("db", 7, "fsync", disk_wait(), 2 * kMs, 2000);
  run.delay("db", 7, "read", disk_wait(), 200 * kMs);
  EXPECT_THAT(run.sentences(), IsEmpty());
  EXPECT_EQ(model::rank_delays(run.report).lines.size(), 6);
}

TEST(TopFindings, WithoutOneMuchTimeInShortDelaysIsStillMentioned) {
  Survey run(4);
  const auto words = [&] {
    return render::no_finding_words(model::rank_delays(run.report), run.report);
  };
  run.delay("tar", 1, "write", full_pipe(), 40 * kMs, 90);
  run.delay("redis", 3, "runq", cpu_taken_by(task_named("cc1plus", 4)), kMs / 2, 1000);
  EXPECT_EQ(words(), "Nothing is delayed enough to matter.");
  run.delay("redis", 3, "runq", cpu_taken_by(task_named("cc1plus", 4)), kMs / 2, 3600);
  EXPECT_EQ(words(),
            "Nothing is delayed for long. In short delays, redis lost 2.3 s waiting "
            "for a CPU, held by cc1plus (pid 4).");

  Survey brief(0.01);
  brief.delay("true", 3, "runq", cpu_taken_by(task_named("cc1plus", 4)), 5 * kMs);
  EXPECT_EQ(render::no_finding_words(model::rank_delays(brief.report), brief.report),
            "Nothing is delayed enough to matter.");
}

TEST(TopFindings, SayWhenAProgramDelaysItselfInManyThreads) {
  EXPECT_EQ(only_finding("runq", cpu_taken_by(task_named("app", 13)), 20 * kMs, 260).text,
            "app lost 5.2 s waiting for a CPU, held by other app tasks; that is the sum of several "
            "threads");
}

TEST(TopFindings, EachRuleHasItsEdge) {
  const auto is_finding = [](double seconds, uint64_t ms, uint64_t times) {
    Survey run(seconds);
    run.delay("db", 1, "fsync", disk_wait(), ms * kMs, times);
    return !run.findings().empty();
  };
  EXPECT_TRUE(is_finding(100, 250, 1));
  EXPECT_FALSE(is_finding(100, 249, 1));
  EXPECT_TRUE(is_finding(10, 10, 51));
  EXPECT_FALSE(is_finding(10, 10, 49));
  EXPECT_TRUE(is_finding(10, 1, 5001));
  EXPECT_FALSE(is_finding(10, 1, 4999));
  EXPECT_FALSE(is_finding(0.1, 10, 9));
}

TEST(TopFindings, SampledTimeNeverCountsForMoreThanWasLost) {
  Survey run(2);
  auto& row = run.delay("db", 1, "fsync", disk_wait(), 2 * kMs, 1000);
  ASSERT_EQ(run.findings().size(), 1);
  row.delays->lost_ns = 900 * kMs;
  EXPECT_THAT(run.sentences(), IsEmpty());
}

TEST(TopFindings, TheWorstThreeComeFirstAndRoutineTimeDoesNotCount) {
  Survey run;
  for (int i = 1; i <= 4; ++i)
    run.delay("app" + std::to_string(i), i, "flock", file_lock(), (200 + 100 * i) * kMs);
  run.delay("tar", 9, "write", full_pipe(), 10 * kMs, 200);
  run.delay("tar", 9, "write", disk_wait(), 520 * kMs);
  EXPECT_THAT(run.sentences(),
              ElementsAre(StartsWith("app4 "),
                          "tar lost 2.5 s in write, 0.5 s of it on /mnt/wal, waiting for the disk",
                          StartsWith("app3 ")));
}

TEST(TopFindings, OneCulpritAmongManyIsSaidToBeThat) {
  Survey run;
  for (int i = 1; i <= 4; ++i) {
    run.delay("app", 12, "runq", cpu_taken_by(task_named("job" + std::to_string(i), i)), 20 * kMs,
              10 + i);
  }
  EXPECT_EQ(run.findings().at(0).cause, "CPU held by job4 and others");
  EXPECT_THAT(run.findings().at(0).text, HasSubstr("job4 (pid 4), among others"));
}

TEST(TopFindings, AStuckCallCountsInFullAndHasNoPercentiles) {
  Survey run(1);
  run.stick("app", 12, "flock", file_lock(), 5000 * kMs);
  EXPECT_THAT(run.sentences(), ElementsAre("app is stuck in flock on /srv/app.lock for at least "
                                           "5 s, held by backup (pid 7)"));
  const auto ranking = model::rank_delays(run.report);
  const auto& line = ranking.lines.at(0);
  EXPECT_EQ(render::top_cause(line), "stuck: file lock held by backup");
  std::vector<std::string> cells;
  for (const auto& column : render::top_columns())
    cells.push_back(column.figure(line, 1).value_or(render::Figure{.text = "none"}).text);
  EXPECT_THAT(cells, ElementsAre("0", "none", "none", "none", "5.0s"));
  const auto lines = render::explain_top_line(line, ranking, run.report).details;
  EXPECT_THAT(lines,
              Contains(HasSubstr("100%    5.0s  file lock on /srv/app.lock held by backup")));
  EXPECT_THAT(lines, Contains("  locks_lock_inode_wait"));

  run.report.info.seconds = 3;
  run.delay("app", 12, "flock", file_lock(), 2000 * kMs);
  EXPECT_THAT(run.sentences(), ElementsAre("app lost 7 s in flock on /srv/app.lock, held by backup "
                                           "(pid 7); 1 thread is still stuck"));
}

TEST(TopFindings, TheCommandNamesAPidOnlyWhileItRunsHere) {
  const auto comm = escape_name(read_setting("/proc/self/comm").value());
  const auto next = [&](const std::string& host, const std::string& name, bool had_command) {
    Survey run(3, host);
    run.report.top = {.whom_options = "-C 1", .had_command = had_command};
    run.delay(name, getpid(), "flock", file_lock(), 600 * kMs);
    return run.findings().at(0).next;
  };
  const auto here = read_setting("/proc/sys/kernel/hostname").value();
  const std::string start = "readlat --syscall flock --explain ";
  EXPECT_EQ(next(here, comm, false), start + "-p " + std::to_string(getpid()) + " -d 10");
  EXPECT_EQ(next(here, "earlier", false), start + "--comm earlier -C 1 -d 10");
  EXPECT_EQ(next("not " + here, comm, false), start + "--comm " + comm + " -C 1 -d 10");
  EXPECT_EQ(next(here, comm, true), start + "--comm " + comm + " -C 1 -- COMMAND");
}

TEST(TopFindings, AStuckCallLeadsToTopOnItsHolderOrItself) {
  const auto comm = escape_name(read_setting("/proc/self/comm").value());
  const auto next = [&](const std::string& victim, const std::string& call,
                        const model::DelayCause& cause) {
    Survey run(3, read_setting("/proc/sys/kernel/hostname").value());
    run.stick(victim, getpid(), call, cause, 900 * kMs);
    return run.findings().at(0).next;
  };
  const auto on_self = "readlat top -p " + std::to_string(getpid());
  auto held_here = file_lock();
  held_here.wait.holder = {task_named(comm, getpid())};
  EXPECT_EQ(next("app", "flock", held_here), on_self + " --children -d 10");
  EXPECT_EQ(next(comm, "flock", file_lock()), on_self);
  EXPECT_EQ(next("app", "flock", file_lock()), "readlat top --comm app");
  EXPECT_THAT(next(comm, "runq", cpu_taken_by(task_named(comm, getpid()))),
              StartsWith("readlat --runq"));
}

TEST(TopFindings, AStuckProcessIsNamedWhateverTheKeys) {
  Survey run;
  run.report.top->has_targets = true;
  run.report.by = {"errno"};
  run.stick("app", 12, "flock", file_lock(), 900 * kMs).key.clear();
  EXPECT_THAT(run.sentences(), ElementsAre(StartsWith("app (pid 12) is stuck in flock")));
  run.stick("cron", 13, "flock", file_lock(), 900 * kMs).key.clear();
  EXPECT_THAT(run.sentences(), ElementsAre(StartsWith("threads are stuck in flock")));
}

TEST(TopFindings, TheCommandQuotesHostileNames) {
  const auto whom = [](const std::string& bytes) {
    Survey run;
    run.delay(escape_name(bytes), 12, "flock", file_lock(), 600 * kMs);
    return run.findings().at(0).next;
  };
  EXPECT_THAT(whom("$(reboot); x"), HasSubstr(" --comm '$(reboot); x' "));
  EXPECT_THAT(whom("it's"), HasSubstr(R"( --comm 'it'\''s' )"));
  EXPECT_THAT(whom("\x1b[2J\n"), HasSubstr(R"( --comm $'\x1b[2J\x0a' )"));
  EXPECT_THAT(whom(R"(a\x41)"), HasSubstr(R"( --comm 'a\x41' )"));
  EXPECT_THAT(whom("-bash"), HasSubstr(" --comm=-bash "));
}

TEST(TopRanking, GroupsByProgramProcessOrContainer) {
  Survey run;
  run.delay("app", 1, "fsync", disk_wait(), kMs, 30);
  run.delay("worker", 1, "fsync", disk_wait(), kMs, 20);
  run.delay("worker", 2, "fsync", disk_wait(), kMs, 15);
  run.stick("worker", 1, "fsync", disk_wait(), 100 * kMs).key.at(1) = {};
  run.delay("idle", 3, "getpid", {}, 0);
  const auto lines = [&](model::Grouping grouping) {
    const auto ranking = model::rank_delays(run.report, grouping);
    std::vector<std::string> texts;
    for (const auto& line : ranking.lines) {
      std::string text;
      for (const auto& name : render::top_names(line, ranking)) text += name + ' ';
      texts.push_back(text + std::to_string(line.lost_ns() / kMs));
    }
    return texts;
  };
  EXPECT_THAT(lines(model::Grouping::kProgram), ElementsAre("worker fsync 135", "app fsync 30"));
  EXPECT_THAT(lines(model::Grouping::kProcess),
              ElementsAre("app 1 fsync 150", "worker 2 fsync 15"));
  EXPECT_THAT(lines(model::Grouping::kContainer), ElementsAre("(host) fsync 165"));
}

TEST(TopRanking, WithTargetsEveryRowIsALineAndNothingIsMadeUp) {
  auto report = latency_run(info_at("db1"), {"device"}, call_named("disk"));
  report.top = {.has_targets = true, .target_options = "--disk"};
  record(report, {"sda"}, kMs);
  record(report, {"sdb"}, 900 * kMs);
  const auto ranking = model::rank_delays(report);
  ASSERT_EQ(ranking.lines.size(), 2);
  EXPECT_THAT(render::top_names(ranking.lines[0], ranking), ElementsAre("sdb", "disk"));
  EXPECT_FALSE(render::top_columns().back().figure(ranking.lines[0], 1));
  EXPECT_THAT(written("text", report), StartsWith("These calls belong to no thread"));
}

}  // namespace
}  // namespace readlat::test
