// Functions of kernel modules: ext4's, and the awkward ones of workloads/latency/fixture.c.
#include <fmt/core.h>
#include <sys/syscall.h>

#include "ways.h"

namespace readlat::test {
namespace {

class Module : public BothBackends {
 protected:
  void SetUp() override { load_fixture(); }
};

TEST_P(Module, RecursionGivesASampleForEachLevel) {
  const auto result = trace(functions({"fixture_recurse"}), calls("lap play=recurse,5 lap=took"));
  const Row& row = result.total.row("fixture_recurse");
  EXPECT_EQ(row.count, 5u);
  // 5.10 has no BTF for modules.
  EXPECT_EQ(row.backend, guest_series() == "5.10" ? "kprobe" : backend());
  for (uint64_t level = 1; level <= 5; level++) {
    EXPECT_GE(row.at_least(level * 10 * kMillisecond), 6 - level);
  }
  EXPECT_GE(row.sum_ns, 150 * kMillisecond);
  EXPECT_GE(row.max_ns, *row.min_ns + 40 * kMillisecond);
  EXPECT_LE(row.max_ns, std::stoull(said(result.err, "took")));
}

// Of nine levels the outer three fit, and those last for at least 70, 80 and 90 ms.
TEST_P(Module, RecursionPastTheLimitIsLostAndNeverMispaired) {
  const auto result = trace(functions({"fixture_recurse"}) + Argv{"--max-depth", "3"},
                            calls("repeat=2 [ play=recurse,9 ]"));
  const Row& row = result.total.row("fixture_recurse");
  EXPECT_EQ(row.count, 6u);
  EXPECT_EQ(result.total.ledger.lost, (Counts{{"too_deep", 12}}));
  EXPECT_EQ(result.total.ledger.unmatched_returns, 0u);
  EXPECT_GE(row.min_ns, 70 * kMillisecond);
  EXPECT_GE(row.sum_ns, 480 * kMillisecond);
  EXPECT_THAT(result.err, HasSubstr("--max-depth"));
}

// First a later call of the same thread, then one of a new thread that has a dead one's id.
TEST_P(Module, ACallThatNeverReturnsSpoilsNoLaterOne) {
  const auto result =
      trace(functions({"fixture_leap"}) + Argv{"--by", "comm"},
            calls("name=same play=leap,0 sleep=200 lap play=leap,1 lap=same "
                  "last_id=19999 fork [ name=old tid=old play=leap,0 ] join sleep=200 "
                  "last_id=19999 fork [ name=new tid=new lap play=leap,1 lap=took ]"));
  ASSERT_EQ(said(result.err, "old"), said(result.err, "new"));
  const Report& total = result.total;
  ASSERT_EQ(total.counts_by("fixture_leap", "comm"), (Counts{{"same", 1}, {"new", 1}}));
  EXPECT_LE(total.row("fixture_leap", {{"comm", "same"}}).max_ns,
            std::stoull(said(result.err, "same")));
  EXPECT_LE(total.row("fixture_leap", {{"comm", "new"}}).max_ns,
            std::stoull(said(result.err, "took")));
  EXPECT_EQ(total.ledger.all_lost(), 2u);
  EXPECT_EQ(total.ledger.in_flight, 0u);
}

TEST_P(Module, Ext4) {
  const auto result = trace(functions({"ext4_file_write_iter", "ext4_sync_file"}),
                            {"dd", "if=/dev/zero", "of=/run/disk/latency", "bs=512", "count=25",
                             "conv=fsync", "status=none"});
  EXPECT_EQ(result.total.count("ext4_file_write_iter"), 25u);
  EXPECT_EQ(result.total.count("ext4_sync_file"), 1u);
}

RUN_DEFAULT_AND_KPROBES(Module);

TEST(NoModuleBtfGuest, FentryIsRefusedAndKprobesAreChosen) {
  load_fixture();
  expect_refusal(run_readlat({"--func", "fixture_recurse", "--backend", "fentry", "--", "true"}), 1,
                 {"fixture_recurse", "BTF"});
  const auto result = trace({"--func", "fixture_recurse"}, calls("play=recurse,2"));
  EXPECT_EQ(result.total.row("fixture_recurse").backend, "kprobe");
  EXPECT_EQ(result.total.count("fixture_recurse"), 2u);
}

TEST(OnceGuest, AModuleThatIsUnloadedIsNamed) {
  load_fixture();
  Tracer tracer({"--func", "fixture_recurse", "-k"});
  ASSERT_EQ(syscall(SYS_delete_module, "fixture", 0), 0) << errno;
  load_fixture();
  run(calls("play=recurse,1"));
  const auto result = tracer.stop();
  EXPECT_EQ(result.total.count("fixture_recurse"), 0u);
  EXPECT_THAT(result.err, HasSubstr("module fixture was unloaded"));
}

class KernelNamesGuest : public testing::Test {
 protected:
  void SetUp() override { load_fixture(); }

  static inline const Argv workload_ = calls(
      "repeat=3 [ play=split play=twin ] repeat=7 [ play=copy play=other_twin ] "
      "repeat=4 [ play=lone ] read=6");
};

TEST_F(KernelNamesGuest, TheCompilersCopiesCountAsTheFunction) {
  const auto result =
      trace({"--func", "fixture_split", "--func", "fixture_lone", "--func", "vfs_read"}, workload_);
  EXPECT_EQ(result.total.count("fixture_split"), 10u) << result;
  EXPECT_EQ(result.total.count("fixture_lone") + result.total.count("fixture_lone.isra.0"), 4u);
  EXPECT_THAT(result.err, HasSubstr("fixture_lone.isra.0"));
  EXPECT_EQ(result.total.count("vfs_read"), 6u);
}

TEST_F(KernelNamesGuest, TwinsAreBothTraced) {
  const auto result = trace({"--func", "fixture_twin"}, workload_);
  EXPECT_EQ(result.total.count("fixture_twin"), 10u) << result;
}

// fentry reaches only one symbol of a name, and must never count just some of the calls.
TEST_F(KernelNamesGuest, FentryRefusesAFunctionWithCopies) {
  for (const char* name : {"fixture_split", "fixture_twin"}) {
    expect_refusal(run(trace_command({"--backend", "fentry", "--func", name}, workload_)), 1,
                   {name, "--backend"});
  }
}

// Only fentry: the kernel cannot unwind return probes past a jump out of a function.
TEST(OnceGuest, AnOuterCallSurvivesAnInnerOneThatNeverReturns) {
  load_fixture();
  const auto result =
      trace({"--func", "fixture_catch", "--backend", "fentry"}, calls("repeat=3 [ play=catch ]"));
  EXPECT_EQ(result.total.count("fixture_catch"), 3u);
  EXPECT_GE(result.total.row("fixture_catch").min_ns, 50 * kMillisecond);
  EXPECT_EQ(result.total.ledger.all_lost(), 3u);
}

TEST(OnceGuest, TwoHundredProbesNeedMoreThan64Files) {
  load_fixture();
  Argv options{"-k"};
  for (int i = 0; i < 100; i++)
    options = options + Argv{"--func", fmt::format("fixture_many_{:02}", i)};
  const Argv command = trace_command(options, calls("repeat=3 [ play=many ]"));

  const auto result = parse_trace(run(Argv{"prlimit", "--nofile=64:4096"} + command));
  EXPECT_EQ(result.total.rows.size(), 100u);
  EXPECT_THAT(result.total.rows, testing::Each(testing::Field(&Row::count, 3)));

  expect_refusal(run(Argv{"prlimit", "--nofile=64:64"} + command), 1, {"open files", "ulimit"});
}

TEST(OnceGuest, ListsFunctionsOfTheKernelAndOfModules) {
  load_fixture();
  const Result result = run_readlat({"list", "funcs", "*_re[ac][du]*"});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT("\n" + result.out, ContainsRegex("\nvfs_read[ \n]"));
  EXPECT_THAT(result.out, ContainsRegex("\nfixture_recurse[ \n]"));
  EXPECT_THAT(result.out, Not(HasSubstr("\nvfs_write")));
}

}  // namespace
}  // namespace readlat::test
