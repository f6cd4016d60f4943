#include "base/escape.h"
#include "base/strings.h"
#include "base/width.h"
#include "model/compare/comparison.h"
#include "model/latency/merge.h"
#include "render/text/delays.h"
#include "render/text/top.h"
#include "render/words/waits.h"
#include "unit/saved/files.h"
#include "unit/top/made_top.h"

namespace readlat::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string saved_top(const Survey& run) {
  return written("json", run.report);
}

/// As much of everything as a run can have, under names that are long, wide or markup.
Survey hostile_machine() {
  Survey run;
  std::string path = "/";
  for (int i = 0; i < 300; ++i) path += "<b>長い \\x1b/";
  for (int pid = 1; pid <= 200; ++pid) {
    const auto name = escape_name("<i>\x1b[2J\n長" + std::to_string(pid));
    const char* call = std::array{"flock", "runq", "page_fault", "sched_get_priority_max"}[pid % 4];
    run.delay(name, pid, call, file_lock(path, name), 600 * kMs);
    run.stick(name, pid, call, file_lock(path, name), 600 * kMs);
  }
  auto& report = run.report;
  report.rows[{.target = report.targets[0], .other = true}].latency.record(1);
  report.targets.push_back({"read", "tracepoint", "vfs_read", path});
  for (const char* reason : model::kLossReasons) report.ledger.lost[reason] = 1'000'000'000;
  for (const auto& gap : model::kGaps) report.*gap.count = 1;
  for (const auto& overflow : model::kOverflows) report.*overflow.count = 1;
  report.lossy_rows.assign(10, {call_named("flock"), {{"comm", path}}, 5, 5});
  return run;
}

TEST(TopText, HasFindingsThenTheTableTheStuckCallsAndTheLedger) {
  EXPECT_EQ(written("text", troubled_machine().report),
            R"(app lost 2.9 s waiting for a CPU, held by hog (pid 9), a real-time task.
  readlat --runq --slower-than 10ms --comm app -d 10
db lost 2 s in fsync on /mnt/wal, waiting for the disk.
  readlat --disk --queued --by device,comm -d 10
app lost 0.6 s in flock on /srv/app.lock, held by backup (pid 7).
  readlat --syscall flock --explain --comm app -d 10

Time lost in 3.0 s:
program  call        calls/s    p50    p99    max   lost  main cause
app      runq            1.0  950ms  950ms  950ms   2.9s  CPU held by hog (real-time)
db       fsync            33   20ms   20ms   20ms   2.0s  disk
app      flock           0.3  600ms  600ms  600ms  600ms  file lock held by backup
cron     flock             0      -      -      -  200ms  stuck: file lock held by backup
tar      write            30  1.0ms  1.0ms  1.0ms   90ms  pipe full, read by gzip
db       munmap          0.3   30ms   30ms   30ms   30ms  on the CPU
nginx    runq            0.3   30ms   30ms   30ms   30ms  CPU quota of container web
db       page_fault      1.0  2.0ms  2.0ms  2.0ms  6.0ms  disk

Stuck when the run ended:
  cron (pid 16) in flock for more than 200ms: file lock on /srv/app.lock held by backup (pid 7)

"lost" is the time that calls were held up. Calls that wait idly for input or a timer are left out.
runq is the wait for a CPU, from a wake-up or a preemption.
page_fault is one sleep in a page fault. Faults that do not sleep are not seen.
Calls: 199 entered and 1 carried over: 199 recorded, 1 still running, 0 not timed; 40 idle calls
left out
)");
}

TEST(TopText, FitsWhateverTheRunHolds) {
  const auto report = hostile_machine().report;
  for (const size_t width : {60, 80, 100}) {
    render::Style style{.top = 1000, .time_of_day = true};
    if (width != 100) style.terminal = Terminal{.columns = width, .lines = 100};
    const auto text = render::top_text(report, style);
    EXPECT_LT(std::ranges::count(text, '\n'), render::kMaxTopLines) << text;
    EXPECT_THAT(text, AllOf(HasSubstr("main cause"), HasSubstr("more lines"), HasSubstr("Calls: "),
                            Not(HasSubstr("\x1b"))));
    // A command stays whole, so that it can be copied, and a table has a least width.
    for (const auto line : split(text, '\n')) {
      if (line.starts_with("  readlat ")) continue;
      EXPECT_LE(display_width(line), std::max<size_t>(width, 80)) << line;
    }
  }
}

TEST(TopText, FitsALowTerminalAndGivesUpTheLegendFirst) {
  const Terminal terminal;
  const auto text = render::top_text(troubled_machine().report, {.terminal = terminal});
  EXPECT_LT(terminal.lines_of(text), terminal.lines) << text;
  EXPECT_THAT(text, AllOf(HasSubstr("munmap"), HasSubstr("Stuck when"), Not(HasSubstr("runq is"))));

  Survey crowded;
  for (int pid = 1; pid <= 60; ++pid)
    crowded.stick("app" + std::to_string(pid), pid, "flock",
                  file_lock("/var/lib/some/long/path/app.lock"), 600 * kMs);
  const auto cut = render::top_text(crowded.report, {.terminal = terminal});
  EXPECT_LT(terminal.lines_of(cut), terminal.lines) << cut;
  EXPECT_THAT(cut, HasSubstr("(see --top)"));
  EXPECT_THAT(
      render::top_text(crowded.report, {.top = 59, .terminal = terminal, .top_is_chosen = true}),
      HasSubstr("and 1 more line,"));
}

TEST(TopText, JoinsSubstitutesOnATerminal) {
  Survey run;
  run.report.top->has_targets = true;
  run.report.targets = {{"read", "tracepoint", "vfs_read"}, {"pread64", "tracepoint", "vfs_read"}};
  for (const auto& target : run.report.targets)
    run.stick("db", 1, target.name, disk_wait(), 300 * kMs).target = target;
  EXPECT_THAT(render::top_text(run.report, {.terminal = Terminal{.columns = 120}}),
              AllOf(HasSubstr("db (pid 1) is stuck in substitutes for vfs_read"),
                    HasSubstr("(read+pread64 for vfs_read)"),
                    testing::ContainsRegex("vfs_read .* 600ms +2 stuck: disk")));
}

TEST(TopPage, HasEveryPartAndNoMarkupFromNames) {
  EXPECT_THAT(written("html", troubled_machine().report),
              AllOf(HasSubstr("<strong>db lost 2 s in fsync on /mnt/wal, waiting for the disk."),
                    HasSubstr("<code>readlat --disk --queued"), HasSubstr("CPU quota of container"),
                    HasSubstr("Stuck when the run ended"), HasSubstr("ext4_sync_file"),
                    HasSubstr("Distribution"), HasSubstr("40 idle calls left out")));
  EXPECT_THAT(written("html", hostile_machine().report),
              AllOf(Not(HasSubstr("<i>\\")), Not(HasSubstr("<b>長"))));
  Survey only_stuck;
  only_stuck.stick("app", 12, "flock", file_lock(), 500 * kMs);
  EXPECT_THAT(written("html", only_stuck.report), HasSubstr("app is stuck in flock"));
}

TEST(SavedTop, ReadsBackAsItWasWritten) {
  auto run = troubled_machine();
  run.report.top = {.whom_options = "--comm 'a b'", .had_command = true};
  run.report.dropped_waits = 3;
  const auto json = saved_top(run);
  const auto loaded = load({json}).latency.value();
  EXPECT_EQ(loaded.top, run.report.top);
  EXPECT_EQ(written("json", loaded), json);
  EXPECT_EQ(written("text", loaded), written("text", run.report));
  EXPECT_THAT(json, AllOf(HasSubstr(R"("realtime":true)"), HasSubstr(R"("state":"on_cpu")"),
                          HasSubstr(R"("began_earlier":true)"), HasSubstr(R"("dropped_waits":3)"),
                          HasSubstr(R"({"program":"db","pid":13,"target":"fsync",)"
                                    R"("lost_ns":2000000000,"stuck":0,"cause":"disk",)")));
}

TEST(SavedTop, DamageIsNamed) {
  auto json = saved_top(troubled_machine());
  const std::string field = R"("ns_by_length":[)";
  json.insert(json.find(field) + field.size(), "1,");
  EXPECT_THAT(refusal([&] { load({json}); }),
              HasSubstr("rows[0].causes[0].ns_by_length does not hold 4 numbers"));
}

TEST(SavedTop, MergesAndRegroupsWithItsStuckCalls) {
  const std::vector files{saved_top(troubled_machine("db1")), saved_top(troubled_machine("db2"))};
  EXPECT_THAT(rendered(load(files), "text"),
              AllOf(HasSubstr("db lost 4 s in fsync"), HasSubstr("2 stuck: file lock")));
  const auto by_host = load(files, {{"host", "comm"}});
  EXPECT_THAT(rendered(by_host, "text"), HasSubstr("app on db2 lost 2.9 s waiting for a CPU"));
  EXPECT_THAT(by_host.latency->running.at(1).key,
              testing::ElementsAre(model::KeyValue("db2"), model::KeyValue("cron")));
  EXPECT_THAT(rendered(load(files, {{"container"}}), "text"), HasSubstr("2 stuck: file lock"));
}

TEST(SavedTop, IsNotMergedWithRunsThatMeasureSomethingElse) {
  const auto survey = saved_top(troubled_machine());
  auto other = troubled_machine("db2");
  other.report.top->has_targets = true;
  EXPECT_THAT(refusal([&] { load({survey, saved_top(other)}); }), HasSubstr("with targets"));
  other.report.top.reset();
  EXPECT_THAT(refusal([&] { load({saved_top(other), survey}); }), HasSubstr("an ordinary run"));
}

TEST(SavedTop, IsComparedProgramByProgram) {
  Survey before, after(3, "db2");
  before.delay("db", 1, "fsync", disk_wait(), kMs, 100);
  after.delay("db", 2, "fsync", disk_wait(), 2 * kMs, 100);
  const auto comparison = model::compare(load({saved_top(before)}), load({saved_top(after)}), {});
  ASSERT_EQ(comparison.rows.size(), 1);
  EXPECT_EQ(comparison.rows[0].before.count(), 100);
  EXPECT_EQ(comparison.rows[0].after.count(), 100);
}

TEST(Runq, SaysWhoHadTheCpuAfterRowsAreJoined) {
  Survey run;
  run.report.top.reset();
  auto hog = cpu_taken_by(task_named("hog", 9, true));
  hog.wait.cgroup = {"/batch"};
  run.delay("app", 1, "runq", hog, 7 * kMs, 10);
  run.delay("web", 2, "runq", cpu_quota(), 2 * kMs, 10);
  run.delay("web", 3, "runq", cpu_taken_by({"idle", "idle"}), kMs, 10);
  model::keep_top_rows(run.report, 1);
  const auto runs = load({saved_top(run)}, std::vector<std::string>());
  EXPECT_EQ(render::cpu_holder_lines(runs.latency.value()),
            "Who had the CPU, by share of the time waited:\n"
            "     70%  hog (pid 9) of cgroup /batch, a real-time task\n"
            "     20%  nobody: throttled by the CPU quota of container web\n"
            "     10%  nobody: it was coming out of idle\n");
  EXPECT_THAT(rendered(runs, "html"), HasSubstr("hog (pid 9) of cgroup /batch, a real-time task"));
  EXPECT_EQ(render::wait_phrase(hog.wait),
            "waiting for a CPU held by the real-time task hog (pid 9) of cgroup /batch");
}

}  // namespace
}  // namespace readlat::test
