// --during, against the page faults of the workload slow_calls.
#include <csignal>

#include "sampled.h"
#include "support/trace.h"

namespace readlat::test {
namespace {

using testing::HasSubstr;

std::string parse_function() {
  return workload("slow_calls") + ":parse";
}

Sampled sample_during(const Argv& filter, const std::string& scene) {
  return sample_every_fault(Argv{"--during"} + filter + Argv{"--", workload("slow_calls"), scene});
}

void expect_only_the_slow_reads(const Sampled& sampled) {
  EXPECT_EQ(sampled.count({"read_timer", "slow_call"}), 2) << sampled;
  EXPECT_EQ(sampled.json["samples"], 2) << sampled;
  EXPECT_GE(sampled.json["filtered"], 10 + 2 * (20 + 15));
  EXPECT_EQ(sampled.json["during"]["undecided"],
            Json({{"running", 0}, {"unmatched", 0}, {"no_room", 0}}));
  EXPECT_EQ(sampled.json["during"]["slower_than_ns"], 500 * kMillisecond);
}

TEST(During, SlowCallsOfAUserFunction) {
  const auto sampled = sample_during({parse_function(), "--slower-than", "500ms"}, "parse");
  EXPECT_EQ(sampled.count({"touch", "parse", "slow_call"}), 14) << sampled;
  EXPECT_EQ(sampled.count({"slow_call"}), sampled.json["samples"]) << sampled;
  EXPECT_EQ(sampled.json["during"]["calls"], 12);
}

TEST(During, CallsOfAnyLength) {
  const auto sampled = sample_during({parse_function()}, "parse");
  EXPECT_EQ(sampled.count({"touch", "parse"}), 14 + 50) << sampled;
  EXPECT_EQ(sampled.count({"bystander"}), 0) << sampled;
  EXPECT_EQ(sampled.count({"touch", "mix_calls"}), 0) << sampled;
}

TEST(During, SlowSystemCallsAndTheirSavedRun) {
  const auto sampled = sample_during({"syscall:read", "--slower-than", "500ms"}, "read");
  expect_only_the_slow_reads(sampled);

  const TempDir folder;
  const auto file = folder.write("run.json", sampled.result.out);
  const auto again = run_readlat({"report", "--format", "json", file});
  EXPECT_EQ(json_lines(again.out).at(0)["during"], sampled.json["during"]) << again;
  EXPECT_THAT(run_readlat({"report", file}).out,
              HasSubstr("page-faults during calls of 500ms or more to read"));
}

TEST(During, AKernelFunctionOrItsLabelledSubstitute) {
  const auto sampled = sample_during({"vfs_read", "--slower-than", "500ms"}, "read");
  expect_only_the_slow_reads(sampled);
  const bool substituted = !kernel_can_probe_functions();
  ASSERT_FALSE(sampled.json["during"]["targets"].empty());
  for (const auto& target : sampled.json["during"]["targets"]) {
    EXPECT_EQ(target[substituted ? "substitute_for" : "target"], "vfs_read");
  }
  const TempDir folder;
  const auto file = folder.write("run.json", sampled.result.out);
  for (const char* format : {"text", "folded"}) {
    const auto report = run_readlat({"report", "--format", format, file}).out;
    EXPECT_EQ(report.find("(substitute for vfs_read)") != std::string::npos, substituted) << report;
  }
}

TEST(During, ACallThatIsStillRunningIsUndecided) {
  Process program({workload("slow_calls"), "stuck"});
  program.await_out("ready");
  Process readlat(every_fault({"-p", std::to_string(program.pid()), "--during", parse_function(),
                               "--slower-than", "100m"}));
  readlat.await_err("Tracing");
  program.send("\n");
  program.await_out("inside");
  readlat.signal(SIGINT);
  const Sampled sampled(readlat.finish());
  EXPECT_EQ(sampled.json["samples"], 0) << sampled;
  EXPECT_GE(sampled.json["during"]["undecided"]["running"], 9) << sampled;
}

TEST(During, ACallThatNeverReturnsIsUndecidedAndFailsStrict) {
  const auto result = run(every_fault(
      {"--strict", "--during", parse_function(), "--", workload("slow_calls"), "exit"}));
  EXPECT_EQ(result.status, 1) << result;
  EXPECT_THAT(result.err, HasSubstr("undecided"));
  const auto during = json_lines(result.out).at(0)["during"];
  EXPECT_EQ(during["calls_lost"], 1);
  EXPECT_GE(during["undecided"]["unmatched"], 9);
}

TEST(During, BadUsage) {
  expect_refusal(run_readlat({"sample", "--slower-than", "1ms", "--", "true"}), 2, {"--during"});
  expect_refusal(run_readlat({"sample", "--during", "syscall:", "--", "true"}), 2,
                 {"--during", "empty"});
}

TEST(DuringGuest, SlowCallsOfAKernelFunction) {
  const auto sampled = sample_during({"vfs_read", "--slower-than", "500ms"}, "read");
  expect_only_the_slow_reads(sampled);
  EXPECT_EQ(sampled.count({"vfs_read"}), 2);
  EXPECT_EQ(sampled.json["during"]["targets"].at(0)["substitute_for"], nullptr);
}

}  // namespace
}  // namespace readlat::test
