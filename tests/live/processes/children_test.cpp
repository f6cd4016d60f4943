// Which processes -p, --children and a command stand for.
#include <sys/wait.h>

#include "base/process.h"
#include "processes.h"
#include "readlat/latency.h"

namespace readlat::test {
namespace {

/// STEP is made once by the master, 10 times by a child and 100 times by a grandchild that were
/// there before the run, and 1,000 times by a later child's orphan, after the master has ended.
std::string family(const std::string& step) {
  return "fork [ fork [ say=ready wait " + step + "=100 ] wait " + step + "=10 ] wait " + step +
         "=1 join fork [ fork [ sleep=300 " + step + "=1000 ] exit=0 ]";
}

TEST(Children, PresentAndFutureOnesUntilTheLastEnds) {
  Process bystander(calls("repeat=30 [ sleep=20 getppid outer ]"));
  const auto by_syscall = measure("--syscall getppid --children", family("getppid"));
  EXPECT_EQ(parse_trace(by_syscall).total.count("getppid"), 1111u);
  EXPECT_THAT(by_syscall.err, Not(HasSubstr("note")));

  const auto by_uprobe = measure("--func :outer --children --strict", family("outer"));
  EXPECT_EQ(parse_trace(by_uprobe).total.count(":outer"), 1111u);
  EXPECT_THAT(by_uprobe.err, HasSubstr("in every process that maps it"));
}

TEST(Children, PlainPidLeavesThemOutAndSaysSo) {
  const auto present = measure("--syscall getppid", family("getppid"));
  EXPECT_EQ(parse_trace(present).total.count("getppid"), 1u);
  EXPECT_THAT(present.err, HasSubstr("2 running descendants. Add --children"));

  const std::string forks_later = "say=ready wait getppid fork=3 [ getppid=5 outer ]";
  EXPECT_THAT(measure("--syscall getppid", forks_later).err,
              HasSubstr("3 children that began during the run. Add --children"));
  EXPECT_THAT(measure("--func :outer", forks_later).err,
              testing::ContainsRegex("no call was counted: .*--children"));
  EXPECT_THAT(measure("sample -e cpu-clock", forks_later).err, HasSubstr("--children"));
  EXPECT_THAT(measure("stat -e cs", family("getppid")).err, HasSubstr("--children"));
  EXPECT_THAT(measure("--syscall getppid", "say=ready wait thread [ getppid ]").err,
              Not(HasSubstr("--children")));
}

// A tracepoint's samples are chosen in user space, and a clock's in the kernel.
TEST(ChildrenGuest, InSampleAndStat) {
  const std::string event = " -e syscalls:sys_enter_getppid --children";
  const auto counted = json_lines(measure("stat" + event, family("getppid")).out).back();
  EXPECT_EQ(counted.at("rows").at(0).at("value"), 1111);
  const auto sampled =
      json_lines(measure("sample -c 1 --unwind fp" + event, family("getppid")).out);
  EXPECT_EQ(sampled.back().at("samples"), 1111);
}

TEST(Children, SampleAndStatSeeALaterOrphan) {
  const std::string script = "say=ready wait fork [ fork [ sleep=100 spin=300 ] exit=0 ]";
  const auto sampled = json_lines(measure("sample -e cpu-clock --children", script).out).back();
  EXPECT_GE(sampled.at("samples"), 30);
  const auto counted = json_lines(measure("stat -e task-clock --children", script).out).back();
  EXPECT_GE(counted.at("seconds"), 0.4);
}

TEST(Children, InTheLibrary) {
  Ready workload(family("getppid"));
  const Process ended(calls(""));
  siginfo_t ignored;
  waitid(P_PID, ended.pid(), &ignored, WEXITED | WNOWAIT);
  LatencyTrace trace(
      {.syscalls = {"getppid"}, .pids = {workload.pid(), ended.pid()}, .children = true});
  EXPECT_THAT(trace.notices(), testing::Contains(HasSubstr("no process " + id_of(ended))));
  workload.finish();
  EXPECT_EQ(trace.stop().ledger.recorded, 1111u);
}

TEST(Daemon, GoesOnBeingMeasuredWithADuration) {
  const Argv daemon = calls("fork [ sleep=300 getppid=7 spin=50 ] exit=3");
  const auto result = run(trace_command(words("--syscall getppid -d 100"), daemon));
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(parse_trace(result).total.count("getppid"), 7u);
  EXPECT_LT(parse_trace(result).total.seconds, 50) << "it ends with the last descendant";
  for (const char* command : {"stat -e cs", "sample -e cpu-clock"}) {
    const auto other = run_readlat(words(command) + words("--format json -d 100 --") + daemon);
    const double seconds = json_lines(other.out).back().at("seconds");
    EXPECT_GE(seconds, 0.35) << command;
    EXPECT_LT(seconds, 50) << command;
  }
}

TEST(Daemon, GetsANoticeWithoutOne) {
  for (const char* command : {"--syscall getppid", "stat -e cs", "sample -e cpu-clock"}) {
    Process readlat(Argv{readlat_path()} + words(command) + Argv{"--"} +
                    calls("fork [ wait ] exit=0"));
    readlat.await_err("descendants still run");
    EXPECT_EQ(readlat.finish().status, 0);
    EXPECT_THAT(run_readlat(words(command) + Argv{"--"} + calls("fork [ getppid ]")).err,
                Not(HasSubstr("still run,")));
  }
}

TEST(Ids, AsPidofAndPgrepPrintThem) {
  for (const char* form : {"-p $a $b", R"(-p "$a $b")", "-p \"$a\n$b\n\"", "--pid=$a $b",
                           "-p$a $b,", "-p $a $ended $b"}) {
    Ready first("say=ready wait getppid=10"), second("say=ready wait getppid=200");
    Process readlat({"bash", "-c",
                     "a=$1 b=$2 ended=$(echo $BASHPID); exec $0 --syscall getppid " +
                         std::string(form) + " --format json",
                     readlat_path(), id_of(first), id_of(second)});
    readlat.await_err("Tracing");
    first.finish();
    second.finish();
    const auto result = parse_trace(readlat.finish());
    EXPECT_EQ(result.total.count("getppid"), 210u) << form;
    EXPECT_EQ(result.err.find("going on with the others") != std::string::npos,
              std::string_view(form).find("ended") != std::string::npos);
  }
}

TEST(Ids, NoneLeftIsAnError) {
  expect_refusal(run_shell("$READLAT --syscall read -p $(echo $BASHPID) $(echo $BASHPID)"), 1,
                 {"no process", " or "});
  expect_refusal(run_readlat({"-p", "--syscall", "read"}), 2, {"pidof"});
  expect_refusal(run_readlat({"-p", "", "--syscall", "read"}), 2, {"pidof"});
}

constexpr const char* kHeadless = "thread [ sleep=100 say=ready wait outer=20 getppid=5 ] leave";
constexpr const char* kBeheaded = "thread [ wait sleep=200 outer=20 ] say=ready wait outer leave";

void expect_headless_process_traced() {
  const auto result = parse_trace(measure("--func :outer --syscall getppid", kHeadless));
  EXPECT_EQ(result.total.count(":outer"), 20u);
  EXPECT_EQ(result.total.count("getppid"), 5u);
}

TEST(FirstThread, MayHaveEndedBeforeTheRun) {
  expect_headless_process_traced();
}

TEST(PerfUprobeGuest, FirstThreadMayHaveEndedBeforeTheRun) {
  expect_headless_process_traced();
}

TEST(PerfUprobeGuest, FirstThreadThatEndsTakesTheProbesAndTheRunSaysSo) {
  EXPECT_THAT(measure("--func :outer", kBeheaded).err, HasSubstr("ended its first thread"));
  EXPECT_EQ(parse_trace(measure("--func :outer --children", kBeheaded)).total.count(":outer"), 21u);
  EXPECT_THAT(measure("--func :outer", "thread [ sleep=9000 ] say=ready wait outer exit=0").err,
              Not(HasSubstr("first thread")));
}

TEST(FirstThread, ThatEndsIsNoticedWhenAnotherThreadIsTraced) {
  Ready workload(kBeheaded);
  std::string thread;
  for (const pid_t tid : threads_of(workload.pid())) {
    if (tid != workload.pid()) thread = std::to_string(tid);
  }
  Tracer tracer({"--func", ":outer", "-t", thread});
  workload.finish();
  EXPECT_THAT(tracer.finish().err, HasSubstr("ended its first thread"));
}

TEST(PreemptedGuest, FirstThreadMayEndDuringTheRun) {
  const auto result = parse_trace(measure("--func :outer --strict", kBeheaded));
  EXPECT_EQ(result.total.count(":outer"), 21u);
  EXPECT_THAT(result.err, HasSubstr("ended its first thread"));
  EXPECT_THAT(result.out, HasSubstr(R"("first_threads_ended":1)"));
}

}  // namespace
}  // namespace readlat::test
