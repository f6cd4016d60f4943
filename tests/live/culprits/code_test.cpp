// Calls that are slow on the CPU: the tree has to lead to the function, in every format.

#include <sstream>

#include "base/file.h"
#include "blamed.h"

namespace readlat::test {
namespace {

/// The functions bpf_lsm_* are the kernel's own hooks.
const auto kReadlatsFrame = ContainsRegex("u(ret)?probe|kprobe|bpf_[^l]|trampoline|int3|truncated");

/// The parameter is the case.
using Helper = testing::TestWithParam<std::string>;

TEST_P(Helper, IsNamedWithThePathToIt) {
  const auto run = blame_handle(GetParam());
  EXPECT_EQ(run.it.at("finding"), "slow") << run;
  EXPECT_EQ(run.it.at("cause"), "on_cpu") << run;
  EXPECT_THAT(run.verdict, AllOf(HasSubstr("rebuild_index"), Not(HasSubstr("checksum")))) << run;
  const Names path = run.it.at("hot_path").at("frames");
  EXPECT_THAT(path, testing::IsSupersetOf({"lookup", "rebuild_index"})) << run;
  EXPECT_EQ(path.back(), "rebuild_index") << run;
  run.expect_share_of_cause(run.tree_share("rebuild_index"));
  EXPECT_THAT(names_in(run.it.at("tree")), Each(Not(kReadlatsFrame))) << run;
  // No argument tells these calls from the others.
  EXPECT_THAT(run.it.at("values"), IsEmpty()) << run;
}

TEST_P(Helper, HasASampleForEveryTwoMilliseconds) {
  const auto run = blame_handle(GetParam());
  const double expected = run.tail("on_cpu_ns") * run.tail("count") / (2 * kMillisecond);
  // The time that a hypervisor takes counts as on the CPU, and has no samples.
  EXPECT_GT(run.it.at("samples").at("tail"), expected * 0.6) << run;
  EXPECT_LT(run.it.at("samples").at("tail"), expected * 1.2) << run;
  EXPECT_FALSE(run.total.contains("dropped_samples"));
}

TEST_P(Helper, IsNotBlamedInTheControl) {
  blame_handle("no-" + GetParam()).expect_nothing_blamed();
}

INSTANTIATE_TEST_SUITE_P(Here, Helper, testing::Values("helper"), kCaseName);
INSTANTIATE_TEST_SUITE_P(Guest, Helper, testing::Values("helper"), kCaseName);

/// The walk of a path is nearly all of a slow call, and the tree has only the kernel's frames.
void expect_long_path(const Blamed& run) {
  EXPECT_EQ(run.it.at("cause"), "on_cpu") << run;
  const Names path = run.it.at("hot_path").at("frames");
  EXPECT_THAT(path, Contains(HasSubstr("link_path_walk"))) << run;
  EXPECT_THAT(run.verdict, HasSubstr(path.back())) << run;
  const auto walk = std::ranges::find_if(
      path, [](const std::string& frame) { return frame.starts_with("link_path_walk"); });
  ASSERT_NE(walk, path.end());
  run.expect_share_of_cause(run.tree_share(*walk));
  EXPECT_THAT(names_in(run.it.at("tree")), Each(Not(kReadlatsFrame))) << run;
}

TEST(LongPath, IsFoundInASystemCall) {
  expect_long_path(blame(words("--syscall statx --explain"), "path", 4000));
}

TEST(KernelFunctionGuest, HasItsCalleeOrItsLockNamed) {
  const Inquiry traced(trace(words("--func do_statx --func vfs_write --explain --by comm"),
                             culprits(words("path no-path rwsem"))));
  expect_long_path({traced, "path", "do_statx"});
  Blamed(traced, "no-path", "do_statx").expect_nothing_blamed();
  const Blamed locked(traced, "rwsem", "vfs_write");
  EXPECT_THAT(locked.verdict, HasSubstr("compactor")) << locked;
  locked.expect_share_of_cause(locked.wait_share("/holder/tid", locked.own.at("culprit_tid")));
}

/// A wait has the whole stack, so it shows the callers of the function that is timed.
TEST(Callers, ReachMainUnderEitherKindOfReturnProbe) {
  for (const char* returns : {"", "--returns trampoline", "--returns instructions"}) {
    const auto run = blame(explain_handle() + words(returns), "pipe", 200);
    const Names frames = run.longest_wait().at("frames");
    EXPECT_THAT(frames, testing::IsSupersetOf({"ask_backend", "handle", "serve_client", "main"}))
        << returns;
    EXPECT_THAT(frames, Each(Not(kReadlatsFrame))) << returns;
  }
}

/// Writes the explanation of a computation and of a wait in one format, and returns the file.
std::string drawn(const TempDir& folder, const std::string& format) {
  const std::string file = folder / format;
  const auto result =
      run_readlat(explain_handle() + Argv{"--tail", "20ms", "--format", format, "-o", file, "--"} +
                  culprits(words("helper pipe"), 300));
  EXPECT_EQ(result.status, 0) << result;
  return file;
}

TEST(TreeFormats, FoldedStacksWeighWorkAndWaitsAlike) {
  const TempDir folder;
  const std::string folded = read_file(drawn(folder, "folded"));
  double working = 0;
  double waiting = 0;
  std::istringstream lines(folded);
  for (std::string line; std::getline(lines, line);) {
    EXPECT_THAT(line, AllOf(ContainsRegex("handle.* [0-9]+$"), Not(kReadlatsFrame)));
    const double weight = std::stod(line.substr(line.rfind(' ')));
    if (line.find(";lookup;rebuild_index") != std::string::npos) working += weight;
    if (line.find(";ask_backend;") != std::string::npos) waiting += weight;
  }
  EXPECT_GT(working, 0) << folded;
  EXPECT_GT(waiting, working / 2) << folded;
}

TEST(TreeFormats, TheFlameGraphAndThePageHaveTheTree) {
  const TempDir folder;
  for (const char* format : {"flamegraph", "html"}) {
    const std::string page = read_file(drawn(folder, format));
    for (const char* name : {"handle", "ask_backend", "rebuild_index"}) {
      EXPECT_NE(page.find(name), std::string::npos) << name << " in " << format;
    }
  }
}

TEST(TreeFormats, PprofReadsTheProfile) {
  const TempDir folder;
  const auto top = run({"go", "tool", "pprof", "-top", "-cum", drawn(folder, "pprof")});
  EXPECT_EQ(top.status, 0) << top;
  EXPECT_THAT(top.out, AllOf(HasSubstr("rebuild_index"), HasSubstr("ask_backend")));
}

TEST(Verdict, IsWithinTheFirstTwelveLinesOfText) {
  const auto result = run_readlat(explain_handle() + Argv{"--"} + culprits({"helper"}, 500));
  const auto named = result.out.find("rebuild_index");
  ASSERT_NE(named, std::string::npos) << result;
  EXPECT_LT(std::ranges::count(result.out.substr(0, named), '\n'), 12) << result;
}

}  // namespace
}  // namespace readlat::test
