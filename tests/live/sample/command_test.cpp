#include <sys/stat.h>

#include "base/cpus.h"
#include "base/file.h"
#include "base/process.h"
#include "events/event.h"
#include "events/open.h"
#include "sampled.h"

namespace readlat::test {
namespace {

using testing::HasSubstr;

bool opens_cache_misses() {
  auto attr = events::make_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES);
  attr.sample_period = 100'000;
  attr.disabled = 1;
  return static_cast<bool>(events::open_event(attr, {}).fd);
}

TEST(TaskFilter, AProcessHasAllItsThreadsButNotItsChildren) {
  Process program({workload("faults"), "threads", "100"});
  const auto run = sample_waiting(program, {"--by", "tid"});
  EXPECT_EQ(run.rows_in("heavy").size(), 6U) << run;
  EXPECT_EQ(run.count({"heavy", "calls_heavy", "worker"}), 600);
  EXPECT_EQ(run.count({"light"}), 0);
}

TEST(TaskFilter, AThreadIsOnlyThatThread) {
  Process program({workload("faults"), "threads", "100"});
  program.await_out("ready");
  const auto threads = threads_of(program.pid());
  const pid_t worker = threads.front() == program.pid() ? threads.back() : threads.front();
  Process readlat(every_fault({"-t", std::to_string(worker), "--by", "tid"}));
  readlat.await_err("Tracing");
  program.send("\n");
  const Sampled run(readlat.finish());
  EXPECT_EQ(run.count({"heavy"}), 100) << run;
  EXPECT_EQ(run.rows_in("heavy").at(0)["key"]["tid"], worker);
}

TEST(TaskFilter, NamesAndCpusNarrowACommandDown) {
  const auto named = sample_every_fault({"--comm", "chosen", "--", "sh", "-c",
                                         "$0 renamed 40 chosen; $0 shares 40", workload("faults")});
  EXPECT_EQ(named.count({"heavy"}), 30) << named;

  const CpuList cpus = online_cpus();
  const auto first = std::to_string(cpus.front());
  const auto placed = sample_every_fault({"-C", first, "--by", "cpu", "--", "sh", "-c",
                                          "taskset -c $1 $0 shares 40; taskset -c $2 $0 shares 40",
                                          workload("faults"), first, std::to_string(cpus.back())});
  EXPECT_EQ(placed.count({"heavy"}), cpus.size() > 1 ? 30 : 60) << placed;
}

TEST(Filters, KeepBySymbolAndByFile) {
  const auto light = sample_every_fault(Argv{"--sym", "li?ht"} + faults("shares", 400));
  EXPECT_EQ(light.json["samples"], 100) << light;
  EXPECT_GT(light.json["filtered"], 300);

  const Argv loads = faults("loads", 50) + Argv{workload("libfaulty.so")};
  const auto library = sample_every_fault(Argv{"--dso", "libfaulty"} + loads);
  EXPECT_EQ(library.count({"db::store<char>"}), 50);
  EXPECT_LT(library.json["samples"], 60);
  EXPECT_EQ(sample_every_fault(Argv{"--sym", "db::*", "--dso", "libc"} + loads).json["samples"], 0);

  EXPECT_THAT(sample_every_fault(Argv{"--sym", "haevy"} + faults("shares", 4)).result.err,
              HasSubstr("Did you mean heavy?"));
}

TEST(Events, CacheMissesAreSampledWhereTheyOpenAndSubstitutedElsewhere) {
  const auto run = sample(Argv{"-c", "100"} + faults("shares", 100'000));
  EXPECT_GT(run.count({"calls_heavy", "shares", "main"}), 0) << run;
  if (opens_cache_misses()) {
    EXPECT_EQ(run.json["event"], "cache-misses");
    EXPECT_TRUE(run.json["substitute_for"].is_null());
    EXPECT_TRUE(run.json["precise_ip"].is_number());
    EXPECT_EQ(run.json["rows"][0]["weight"], 100 * run.json["rows"][0]["count"].get<int>());
  } else {
    EXPECT_EQ(run.json["event"], "cpu-clock");
    EXPECT_EQ(run.json["substitute_for"], "cache-misses");
    EXPECT_THAT(run.result.err, HasSubstr("Tracing cpu-clock (substitute for cache-misses)"));
  }
}

TEST(Events, AClockWeighsCpuTime) {
  const auto run = sample(Argv{"-e", "cpu-clock", "-F", "500"} + faults("spins", 400));
  EXPECT_EQ(run.json["period"], 2'000'000);
  // The clock also runs while a hypervisor holds the CPU, and may then skip ticks.
  EXPECT_THAT(run.count({"spins", "main"}), testing::AllOf(testing::Gt(100), testing::Lt(600)));
}

TEST(Events, WithoutPrivilegesOwnCodeIsSampledOrTheReasonIsGiven) {
  const TempDir folder;
  chmod(folder.path().c_str(), 0755);
  run({"cp", readlat_path(), workload("faults"), folder.path()});
  const auto result = run({"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                           folder / "readlat", "sample", "-e", "page-faults", "-c", "1", "--unwind",
                           "fp", "--format", "json", "--", folder / "faults", "shares", "40"});
  if (std::stoi(read_file("/proc/sys/kernel/perf_event_paranoid")) > 2) {
    EXPECT_THAT(result.err, HasSubstr("perf_event_paranoid"));
  } else {
    EXPECT_THAT(result.err, HasSubstr("CAP_BPF"));
    EXPECT_EQ(Sampled(result).count({"heavy"}), 30) << result;
  }
}

TEST(Command, KeepsItsStatusAndStaysOutOfTheResults) {
  const auto result = run(every_fault({"--", "sh", "-c", "echo spoken; exit 7"}));
  EXPECT_EQ(result.status, 7);
  EXPECT_EQ(json_lines(result.out).size(), 1U);
  EXPECT_THAT(result.err, HasSubstr("spoken"));
  EXPECT_EQ(run(every_fault({"--", "/no/such/program"})).status, 127);
}

TEST(Command, AClosedPipeIsQuietAndAFullDiskIsNot) {
  const auto piped =
      run_shell("$READLAT sample -e page-faults -c 1 --format script -- " + workload("faults") +
                " shares 1000 | head -1; exit ${PIPESTATUS[0]}");
  EXPECT_EQ(piped.status, 0) << piped;
  EXPECT_THAT(piped.out,
              testing::ContainsRegex("^faults +[0-9]+ \\[[0-9]{3}\\] +[0-9.]+: +1 page-"));
  EXPECT_THAT(piped.err, testing::Not(HasSubstr("readlat:")));
  const auto full = run(every_fault({"-o", "/dev/full", "--", "true"}));
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, HasSubstr("No space left"));
}

TEST(Command, BadUsageIsNamed) {
  const std::vector<std::pair<Argv, std::string>> cases{
      {{"-c", "0"}, "--count"},
      {{"-c", "5", "-F", "5"}, "-c and -F"},
      {{"-e", "cycles,instructions"}, "one event"},
      {{"-e", "page-fault"}, "page-faults"},
      {{"-e", "cpu-clock", "-c", "100"}, "nanoseconds"},
      {{"--unwind", "lbr"}, "auto, fp or dwarf"},
      {{"--stack-size", "1M"}, "not a size"},
      {{"--by", "file"}, "cgroup"},
      {{"--dlarg", "x"}, "--dlfilter"},
  };
  for (const auto& [arguments, message] : cases) {
    const auto result = run_readlat(Argv{"sample"} + arguments + Argv{"--", "true"});
    EXPECT_EQ(result.status, 2) << result;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace readlat::test
