// What readlat does with a PMU, as far as a fake one and doctor --test can show it.
#include "sampled.h"

namespace readlat::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

Argv with_fake_pmu(const Argv& arguments) {
  return Argv{"env", "LD_PRELOAD=" + workload("fake_pmu.so"), readlat_path()} + arguments;
}

TEST(FakePmu, CacheMissesAreSampledWithoutPrecisionAndKeepTheirCounter) {
  const Argv options{"sample", "--format", "json", "--strict", "-c", "1", "--unwind", "fp"};
  const Sampled command(run(with_fake_pmu(options + faults("shares", 400))));
  EXPECT_EQ(command.json["event"], "cache-misses");
  EXPECT_EQ(command.json["precise_ip"], 0);
  EXPECT_EQ(command.count({"heavy"}), 300);
  EXPECT_GT(command.json["enabled_ns"], 0);
  EXPECT_EQ(command.json["enabled_ns"], command.json["running_ns"]);
}

TEST(FakePmuGuest, IbsOnWholeCpusKeepsToTheCommand) {
  const TempDir folder;
  folder.write("ibs_op/type", "4242");
  const Process bystander({workload("faults"), "shares", "1000000000"});
  const Sampled run(test::run(with_fake_pmu(
      {"sample", "--format", "json", "--counterinfo", folder.path(), "-e", "ibs_op//", "-c", "16",
       "--unwind", "fp", "--by", "data", "--", workload("data"), "arrays"})));
  EXPECT_EQ(run.json["precise_ip"], 2);
  EXPECT_EQ(run.count({"heavy"}), 0);
  // The bystander's faults count towards each period too.
  EXPECT_THAT(run.count({"touch"}), testing::AllOf(testing::Gt(30), testing::Lt(125))) << run;
  Names data;
  for (const auto& row : run.rows_in("touch")) data.push_back(row["key"]["data"]);
  EXPECT_THAT(data, testing::Contains("large"));
}

TEST(Doctor, PassesWhatThisMachineCanRun) {
  const auto result = run_readlat({"doctor", "--test"});
  EXPECT_EQ(result.status, 0) << result;
  for (const std::string subject : {"page-fault counts", "page-fault samples", "tracepoints",
                                    "uprobes", "uprobes at returns"}) {
    EXPECT_THAT(result.out, ContainsRegex("(^|\n)" + subject + " +passed"));
  }
}

TEST(Doctor, FailsACounterThatDoesNotCountMisses) {
  const auto result = run(with_fake_pmu({"doctor", "--test"}));
  EXPECT_EQ(result.status, 1) << result;
  EXPECT_THAT(result.out, ContainsRegex("cache-miss counts +FAILED +[0-9] in a pointer chase"));
  EXPECT_THAT(result.out, ContainsRegex("cache-miss samples +FAILED"));
  EXPECT_THAT(result.err, HasSubstr("do not rely on"));
}

TEST(DoctorGuest, TimesCallsByEveryBackend) {
  const auto result = run_readlat({"doctor", "--test"});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.out, HasSubstr("7 passed, 0 failed, 1 skipped"));
}

TEST(PerfsOptions, SetTheRateAndTheUnwinding) {
  const auto settings = [](const Argv& options) {
    const Json json = sample(options + Argv{"--", "true"}).json;
    return std::tuple(json["event"].get<std::string>(), json["frequency"],
                      json["unwind"].get<std::string>());
  };
  EXPECT_EQ(settings({"-e", "cpu-clock", "-F", "99", "-g"}), std::tuple("cpu-clock", 99, "auto"));
  EXPECT_EQ(settings({"-e", "faults", "--call-graph", "dwarf,8192"}),
            std::tuple("faults", 999, "dwarf"));
  EXPECT_EQ(settings({"-e", "cpu-clock/freq=49,call-graph=fp,name=c/", "-c", "50000"}),
            std::tuple("c", 49, "fp"));
  const int limit = std::stoi(run({"cat", "/proc/sys/kernel/perf_event_max_sample_rate"}).out);
  EXPECT_EQ(settings({"-e", "faults", "-F", "max", "--strict"}),
            std::tuple("faults", limit, "auto"));
  EXPECT_THAT(run_readlat({"sample", "--call-graph", "lbr", "--", "true"}).err,
              HasSubstr("Use fp, dwarf"));
}

TEST(PerfsOptions, WithNoCopyOfTheStackACallerThatPerfSkipsIsMarked) {
  const auto run =
      sample_every_fault(Argv{"--stack-size", "0"} + faults("shares", 400, "faults_fp"));
  EXPECT_EQ(run.json["unwind"], "fp");
  EXPECT_EQ(run.count({"heavy", "[unknown caller]", "shares", "main"}), 300) << run;
}

}  // namespace
}  // namespace readlat::test
