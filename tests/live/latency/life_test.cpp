// How a run ends, what status it gives, and that nothing of it stays behind.
#include <linux/bpf.h>
#include <sys/syscall.h>

#include <csignal>

#include "base/file.h"
#include "base/strings.h"
#include "ways.h"

namespace readlat::test {
namespace {

/// A BPF object, as the command that opens its kind and its id.
using BpfObject = std::pair<bpf_cmd, uint32_t>;

std::vector<BpfObject> objects_held_by(pid_t pid) {
  const std::map<std::string_view, bpf_cmd> kinds{{"prog_id", BPF_PROG_GET_FD_BY_ID},
                                                  {"map_id", BPF_MAP_GET_FD_BY_ID},
                                                  {"link_id", BPF_LINK_GET_FD_BY_ID}};
  const std::string info = run_shell("cat /proc/" + std::to_string(pid) + "/fdinfo/*").out;
  std::vector<BpfObject> objects;
  for (const auto line : split(info, '\n')) {
    const auto parts = split(line, ':');
    if (!kinds.contains(parts[0])) continue;
    objects.emplace_back(kinds.at(parts[0]), to_unsigned(trim(parts[1])).value());
  }
  return objects;
}

bool still_exists(const BpfObject& object) {
  uint32_t id = object.second;  // The first field of bpf_attr, whose others may be left out.
  return static_cast<bool>(Fd(static_cast<int>(syscall(SYS_bpf, object.first, &id, sizeof(id)))));
}

/// The kernel frees probes in the background.
template <typename Condition>
bool eventually(const Condition& condition) {
  for (int tries = 0; tries < 3000 && !condition(); tries++) usleep(20'000);
  return condition();
}

bool no_function_is_probed() {
  return read_file("/sys/kernel/debug/kprobes/list").empty() &&
         read_file("/sys/kernel/tracing/kprobe_events").empty() &&
         read_file("/sys/kernel/tracing/enabled_functions").find("vfs_read") == std::string::npos;
}

using Killed = EveryWay;

TEST_P(Killed, LeavesNothingBehindAndTheCommandUnharmed) {
  Tracer tracer(reads(), calls("say=started wait read=100 say=survived"));
  tracer.await_err("started");
  const auto objects = objects_held_by(tracer.pid());
  ASSERT_FALSE(objects.empty());
  ASSERT_TRUE(std::ranges::all_of(objects, still_exists));
  tracer.signal(SIGKILL);

  const Result result = tracer.finish();
  EXPECT_EQ(result.status, 128 + SIGKILL);
  EXPECT_THAT(result.err, HasSubstr("survived"));
  EXPECT_TRUE(eventually([&] { return std::ranges::none_of(objects, still_exists); }));
  EXPECT_TRUE(guest_series().empty() || eventually(no_function_is_probed));
}

RUN_EVERY_WAY(Killed);

using FailedAttach = BothBackends;

// The kernel lets nobody probe its breakpoint handler. run() returns only when no child is left.
TEST_P(FailedAttach, LeavesNothingBehindAndStartsNothing) {
  const Result result =
      run(trace_command(functions({"vfs_read", "exc_int3"}), calls("say=started")));
  expect_refusal(result, 1, {"exc_int3"});
  EXPECT_THAT(result.err, Not(HasSubstr("started")));
  EXPECT_TRUE(eventually(no_function_is_probed));
}

RUN_BOTH_BACKENDS(FailedAttach);

TEST(Ending, KilledWhileStartingLeavesNoChild) {
  for (int delay_ms = 0; delay_ms < 100; delay_ms += 7) {
    Process tracer(trace_command(by_syscall().options, calls("read")));
    usleep(delay_ms * 1000);
    tracer.signal(SIGKILL);
    // A stopped child would hold the pipes open.
    EXPECT_NO_THROW(tracer.finish());
  }
}

TEST(Ending, TheStatusIsTheCommands) {
  const auto status_of = [](const std::string& script) {
    const auto result = parse_trace(run(trace_command(by_syscall().options, calls(script))));
    EXPECT_EQ(result.total.count("read"), 4u);
    return result.status;
  };
  EXPECT_EQ(status_of("read=4 exit=42"), 42);
  EXPECT_EQ(status_of("read=4 raise=9"), 137);
}

TEST(Ending, SignalsPrintTheLastReport) {
  for (const int number : {SIGINT, SIGTERM}) {
    Process workload(calls("wait read=6 say=done wait"));
    Tracer tracer({"--syscall", "read", "-p", std::to_string(workload.pid())});
    workload.send("x");
    workload.await_out("done");
    tracer.signal(number);
    const auto result = parse_trace(tracer.finish());
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.total.count("read"), 6u);
    EXPECT_EQ(workload.finish().status, 0);
  }
}

TEST(Ending, SignalsArePassedOnToTheCommand) {
  Tracer tracer(by_syscall().options, calls("read=6 say=done sleep=200000"));
  tracer.await_err("done");
  tracer.signal(SIGTERM);
  const auto result = parse_trace(tracer.finish());
  EXPECT_EQ(result.status, 128 + SIGTERM);
  EXPECT_EQ(result.total.count("read"), 6u);
}

TEST(Ending, AfterTheDuration) {
  const Process workload(calls("wait"));
  for (const std::string duration : {"0.3", "300ms"}) {
    const auto result =
        trace({"--syscall", "read", "-p", std::to_string(workload.pid()), "-d", duration});
    EXPECT_GE(result.total.seconds, 0.3);
    EXPECT_LT(result.total.seconds, 30);
  }
}

TEST(Ending, TheDurationPrintsAndThenWaitsForTheCommand) {
  Tracer tracer({"--syscall", "read", "-d", "0.2"}, calls("wait read=5 exit=7"));
  tracer.await_out("\"total\"");
  const auto result = parse_trace(tracer.finish());
  EXPECT_EQ(result.total.count("read"), 0u);
  EXPECT_EQ(result.status, 7);
}

TEST(Ending, AClosedPipeIsQuiet) {
  const Process workload(calls("wait"));
  const Result result = run_shell("set -o pipefail; $READLAT --syscall read -i 10ms -p " +
                                  std::to_string(workload.pid()) + " | head -1");
  EXPECT_EQ(result.status, 0);
  EXPECT_NE(result.out, "");
  EXPECT_THAT(result.err, testing::MatchesRegex("Tracing[^\n]*\n"));
}

TEST(Ending, AFullDiskIsAnError) {
  for (const std::string output : {"-o /dev/full", ">/dev/full"}) {
    const Result result = run_shell("$READLAT --syscall read " + output + " -- true");
    EXPECT_EQ(result.status, 1) << result;
    EXPECT_THAT(result.err, HasSubstr("No space left"));
  }
}

TEST(Ending, AClosedStderrSpoilsNoFile) {
  const TempDir folder;
  run_shell("$READLAT --syscall read --format json -o " + folder / "run" + " -- true 2>&-");
  EXPECT_THAT(read_file(folder / "run"), testing::StartsWith("{\"format\""));
}

TEST(Ending, TheCommandKeepsItsLimitsAndGetsNoDescriptors) {
  // A shell blocks all signals while it forks, so grep takes its place before it looks.
  const std::string look =
      "sh -c 'ulimit -n; ls /proc/$$/fd; exec grep ^Sig[BI] /proc/self/status'";
  const Result alone = run_shell("ulimit -Sn 64; " + look);
  const Result traced = run_shell("ulimit -Sn 64; $READLAT --syscall read -o /dev/null -- " + look);
  EXPECT_EQ(traced.status, 0) << traced;
  // glibc takes signal 33 for itself when a program starts its first thread.
  const auto without_libcs_signal = [](const std::string& out) {
    const size_t mask = out.rfind('\t') + 1;
    return std::pair(out.substr(0, mask),
                     std::stoull(out.substr(mask), nullptr, 16) & ~(1ULL << 32));
  };
  EXPECT_EQ(without_libcs_signal(traced.out), without_libcs_signal(alone.out));
}

}  // namespace
}  // namespace readlat::test
