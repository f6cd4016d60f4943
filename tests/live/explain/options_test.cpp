#include "explained.h"

namespace readlat::test {
namespace {

Argv explained_reads(const Argv& more = {}) {
  return Argv{"--syscall", "read", "--explain"} + more;
}

TEST(Explain, SaysWhenCallsAreTooFew) {
  const Explained run(trace(explained_reads(), calls("read=20")));
  EXPECT_THAT(run.verdict, HasSubstr("Too few calls to tell a tail: 20,"));
}

TEST(Explain, CutsWhereTailSays) {
  const auto timed =
      explain_planted({"--syscall", "read", "--tail", "35ms", "--idle", "keep"}, "pipe");
  EXPECT_EQ(timed.it.at("threshold_ns"), 32'768'000);
  EXPECT_NEAR(timed.tail("count"),
              timed.trace.total.row("read", {{"comm", "p-pipe"}}).at_least(32'768'000),
              timed.it.at("unexplained"));
  const Explained ranked(trace(explained_reads({"--tail", "p99.9"}), calls("read=500")));
  EXPECT_THAT(ranked.verdict, HasSubstr("the slowest 0.1% needs 1,000"));
}

TEST(Explain, RefusesATailThatIsNone) {
  for (const char* tail : {"p100", "p", "fast", "-1ms"}) {
    expect_refusal(run(trace_command(explained_reads({"--tail", tail}), calls("read"))), 2, {tail});
  }
}

TEST(Explain, GivesTheSlowestCallsWithTheirWaits) {
  const auto run =
      explain_planted({"--syscall", "read", "--slowest", "3", "--idle", "keep"}, "pipe");
  const auto& slowest = run.total.at("slowest");
  ASSERT_EQ(slowest.size(), 3);
  EXPECT_EQ(slowest[0].at("latency_ns"), *run.trace.total.row("read", {{"comm", "p-pipe"}}).max_ns);
  for (const auto& call : slowest) {
    uint64_t parts = 0;
    for (const char* part : {"on_cpu_ns", "runqueue_ns", "blocked_ns", "irq_ns"}) {
      parts += call.at(part).get<uint64_t>();
    }
    EXPECT_EQ(call.at("latency_ns"), parts);
    EXPECT_EQ(call.at("comm"), "p-pipe");
    EXPECT_EQ(call.at("filetype"), "pipe");
    EXPECT_EQ(call.at("size"), 1);
    EXPECT_EQ(call.at("result"), 1);
    EXPECT_THAT(call.at("wait").at("frames").dump(), HasSubstr("pipe_read"));
  }
}

TEST(Explain, ListsCallsThatHaveNotReturned) {
  Process waiting(calls("wait thread=3 [ name=stuck park ] parked=3 sleep=50 say=ready wait"));
  Tracer tracer(explained_reads({"-p", std::to_string(waiting.pid())}));
  waiting.send("\n");
  waiting.await_out("ready");
  const auto total = Explained(tracer.stop()).total;
  ASSERT_EQ(total.at("running").size(), 3) << total;
  for (const auto& call : total.at("running")) {
    EXPECT_EQ(call.at("comm"), "stuck");
    EXPECT_GE(call.at("latency_ns"), 50 * kMillisecond);
    EXPECT_THAT(call.at("wait").at("frames").dump(), HasSubstr("pipe_read"));
  }
}

TEST(Explain, NotesTheProbesShareOfAnEmptyCall) {
  const Explained run(trace({"--syscall", "getppid", "--explain"}, calls("getppid=20000")));
  EXPECT_GT(run.total.at("empty_call_ns").at("tracepoint"), 0);
  EXPECT_THAT(run.it.at("notes").dump(), HasSubstr("the probe's own time"))
      << run << run.total.at("empty_call_ns");
}

TEST(Explain, PutsTheVerdictFirstInText) {
  const auto result = run_readlat(explained_reads({"--", workload("planted"), "200", ".", "hog"}));
  const auto verdict = result.out.find("\nThe slowest ");
  ASSERT_NE(verdict, std::string::npos) << result.err;
  EXPECT_LT(verdict, result.out.find('|'));
}

/// A slow file beside a fast one, huge reads, and a pipe reader that waits far longer than all.
Explained explain_mix(const Argv& target, const std::string& slow, const std::string& fast) {
  return Explained(trace(target + Argv{"--explain"}, {workload("files"), "mix", slow, fast}));
}

TEST(MixGuest, NamesTheSlowFileAndNotTheIdlePipe) {
  const TempDir fast;
  const std::string slow = "/run/slow-disk/explain-mix";
  ASSERT_EQ(run({"mkdir", "-p", slow}).status, 0);
  const auto mix = explain_mix({"--func", "vfs_read"}, slow, fast.path());
  EXPECT_THAT(mix.verdict, HasSubstr(slow + "/data.db")) << mix;
  EXPECT_THAT(mix.verdict, HasSubstr("blocked")) << mix;
  EXPECT_THAT(mix.verdict, Not(HasSubstr("pipe")));
  EXPECT_EQ(mix.it.at("idle_left_out"), 2);
}

// Per-CPU counters see every process, so they are opened in guests only.
TEST(CountersGuest, StayRightAcrossSleeps) {
  const auto run = explain_planted(
      {"--func", "vfs_read", "-e", "context-switches,cpu-clock", "--idle", "keep"}, "hog");
  const auto& counters = run.it.at("tail").at("counters");
  // While the call waits, the hog runs up both counts on the same CPU.
  EXPECT_LT(counters.at("cpu-clock"), run.tail("mean_ns") / 4) << run;
  EXPECT_GT(counters.at("cpu-clock"), 0) << run;
  EXPECT_NEAR(counters.at("context-switches"), run.tail("context_switches"), 1) << run;
}

// The two CPUs' counts of faults differ by thousands, and none of that is the call's.
TEST(CountersGuest, StayRightWhenTheThreadChangesCpu) {
  const auto run =
      explain_planted({"--func", workload("planted") + ":handle", "-e", "page-faults"}, "moves");
  double counted = 0;
  for (const auto& cell : run.it.at("cells")) {
    counted += cell.at("counters").at("page-faults").get<double>();
  }
  double own = 0;
  for (const auto& call : run.own) own += call.faults;
  EXPECT_GE(own, 6 * 512);
  EXPECT_NEAR(counted, own, own / 100) << run;
}

}  // namespace
}  // namespace readlat::test
