#include <gmock/gmock.h>

#include "support/environment.h"
#include "support/trace.h"

namespace readlat::test {
namespace {

using testing::HasSubstr;

/// Saves the sleeps of a workload, whose length is planted.
std::string save_sleeps(const TempDir& folder, const std::string& name, const std::string& script) {
  const auto result = run(trace_command({"--syscall", "nanosleep", "--by", "comm"}, calls(script)));
  EXPECT_EQ(result.status, 0) << result;
  return folder.write(name, result.out);
}

/// A loaded machine disturbs the median of a long sleep least. These end over 0.8 s, so that a
/// stall of the whole machine delays only a few.
std::string long_sleeps(int milliseconds) {
  std::string script;
  for (int i = 0; i < 40; i++)
    script += "thread [ sleep=" + std::to_string(milliseconds) + " ] spin=20 ";
  return script + "join";
}

TEST(Diff, PassesTwoRunsOfOneWorkloadAndFailsOneThatIs30PercentSlower) {
  const TempDir folder;
  const auto before = save_sleeps(folder, "before", long_sleeps(300));
  const auto same = save_sleeps(folder, "same", long_sleeps(300));
  const auto slower = save_sleeps(folder, "slower", long_sleeps(390));

  const auto passed = run_readlat({"diff", before, same, "--fail-if", "p50>10%"});
  EXPECT_EQ(passed.status, 0) << passed;
  const auto failed = run_readlat({"diff", before, slower, "--fail-if", "p50>10%"});
  EXPECT_EQ(failed.status, 3) << failed;
  EXPECT_THAT(failed.out, HasSubstr("FAIL     p50>10% in nanosleep (tracepoint), comm calls: +"));
  EXPECT_EQ(run_readlat({"diff", before, slower}).status, 0);

  const auto few = run_readlat({"diff", before, same, "--fail-if", "p99>10%", "--allow-unknown"});
  EXPECT_EQ(few.status, 1) << few;
  EXPECT_THAT(few.out, HasSubstr("40 calls of the 368 that it needs"));
}

TEST(Diff, PassesAMissingRowOnlyWhenToldAndThenWarns) {
  const TempDir folder;
  const auto before = save_sleeps(folder, "before", "name=a repeat=10 [ sleep=1 ] name=b sleep=1");
  const auto after = save_sleeps(folder, "after", "name=a repeat=10 [ sleep=1 ]");
  const Argv diff{"diff", before, after, "--fail-if", "p50>100000%"};
  EXPECT_EQ(run_readlat(diff).status, 1);
  const auto allowed = run_readlat(diff + Argv{"--allow-unknown"});
  EXPECT_EQ(allowed.status, 0) << allowed;
  EXPECT_THAT(allowed.err, HasSubstr("warning: 2 checks: 1 could not be judged"));
  EXPECT_EQ(run_readlat(diff + Argv{"--by", "none"}).status, 0);
}

TEST(Diff, JudgesCounters) {
  const TempDir folder;
  for (const std::string size : {"4K", "1M"}) {
    ASSERT_EQ(run_readlat({"stat", "-e", "page-faults", "--format", "json", "-o", folder / size,
                           "--", "dd", "if=/dev/zero", "of=/dev/null", "count=1", "bs=" + size})
                  .status,
              0);
  }
  EXPECT_EQ(
      run_readlat({"diff", folder / "4K", folder / "1M", "--fail-if", "page-faults>20%"}).status,
      3);
  EXPECT_EQ(
      run_readlat({"diff", folder / "1M", folder / "4K", "--fail-if", "page-faults>20%"}).status,
      0);
}

TEST(Diff, SaysThatProfilesAreNotComparedByKeys) {
  const auto samples = source_path("tests/fixtures/saved/format1-samples.json");
  const auto result = run_readlat({"diff", samples, samples, "--by", "comm"});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.err, HasSubstr("--by has no effect on profiles"));
}

TEST(Diff, RefusesWhatItCannotCompare) {
  const auto latency = source_path("tests/fixtures/saved/format1-latency.json");
  const auto samples = source_path("tests/fixtures/saved/format1-samples.json");
  expect_refusal(run_readlat({"diff", latency}), 2, {"two files"});
  expect_refusal(run_readlat({"diff", latency, samples}), 1, {"latencies with samples"});
  expect_refusal(run_readlat({"diff", latency, latency, "--fail-if", "p99"}), 2, {"quotes"});
}

}  // namespace
}  // namespace readlat::test
