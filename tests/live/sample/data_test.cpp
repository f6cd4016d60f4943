// --by data, page and cacheline.
#include <fmt/core.h>

#include <map>

#include "sampled.h"

namespace readlat::test {
namespace {

using testing::HasSubstr;
using Tallies = std::map<std::string, int>;

Tallies touched(const Sampled& run) {
  Tallies counts;
  for (const auto& row : run.rows_in("touch"))
    counts[row["key"]["data"]] += row["count"].get<int>();
  return counts;
}

Result as_text(const std::string& key, const std::string& scene) {
  return run_readlat({"sample", "-e", "page-faults", "-c", "1", "--unwind", "fp", "--by", key, "--",
                      workload("data"), scene});
}

/// Also in the guests, whose kernels report and join mappings in their own ways.
class Data : public testing::Test {};

TEST_F(Data, ThreeArraysComeOutByNameWithTheirOffsets) {
  for (const char* program : {"data", "data_fixed"}) {
    const auto run = sample_every_fault({"--by", "data", "--", workload(program), "arrays"});
    EXPECT_EQ(touched(run), (Tallies{{"large", 600}, {"medium", 300}, {"small", 100}})) << run;
    EXPECT_EQ(run.rows_in("touch").at(0)["offsets"], (Json{{"first", 0}, {"last", 599 * 4096}}));
  }
}

TEST_F(Data, ARunningProcessHasNamesToo) {
  Process program({workload("data"), "waits"});
  EXPECT_EQ(touched(sample_waiting(program, {"--by", "data"})),
            (Tallies{{"large", 600}, {"medium", 300}, {"small", 100}}));
}

TEST_F(Data, TheHeapEachStackAndAFileAreToldApart) {
  const TempDir folder;
  const auto run =
      sample_every_fault({"--by", "data,pid", "--", workload("data"), "kinds", folder / "mapped"});
  const int pid = run.rows_in("touch").at(0)["key"]["pid"];
  const int worker = std::stoi(run.result.err.substr(run.result.err.find("worker ") + 7));
  EXPECT_EQ(touched(run), (Tallies{{"[heap]", 20},
                                   {folder / "mapped", 30},
                                   {fmt::format("[stack of thread {}]", pid), 40},
                                   {fmt::format("[stack of thread {}]", worker), 40},
                                   {"[anon]", 70}}));
  for (const auto& row : run.rows_in("touch")) {
    if (row["key"]["data"] == folder / "mapped") {
      EXPECT_EQ(row["offsets"]["first"], 20 * 4096);
    }
  }
}

TEST_F(Data, MemoryWhereAStackWasIsNoStack) {
  const auto run = sample_every_fault({"--by", "data", "--", workload("data"), "after"});
  EXPECT_EQ(run.count({"touch", "after_threads"}), 100);
  EXPECT_EQ(touched(run)["[anon]"], 100);
}

TEST(DataText, TwoFilesOfOneNameShareNoLine) {
  const auto lines = as_text("cacheline", "namesakes").out;
  EXPECT_THAT(lines, testing::ContainsRegex(
                         "\\(50 samples\\) in cache line /memfd:x \\(inode [0-9]+\\)\\+0x40\n"));
  EXPECT_THAT(lines, testing::Not(HasSubstr("false sharing")));
}

TEST(DataText, TwoMappingsAtOneAddressInTurnShareNoLine) {
  const auto lines = run_readlat({"sample", "-e", "page-faults", "-c", "1", "--sym", "touch",
                                  "--by", "cacheline", "--", workload("data"), "reuse"})
                         .out;
  EXPECT_THAT(lines, testing::AllOf(HasSubstr("memfd:first"), HasSubstr("memfd:second"),
                                    testing::Not(HasSubstr("shared by"))));
}

TEST(DataText, ShowsSharesByName) {
  const auto result =
      run_readlat({"sample", "-e", "page-faults", "-c", "1", "--unwind", "fp", "--sym", "touch",
                   "--by", "data", "--", workload("data"), "arrays"});
  EXPECT_THAT(result.out, HasSubstr(R"(share  samples  data    offsets         touched most by
60.0%      600  large   +0x0..0x257000  touch
30.0%      300  medium  +0x0..0x12b000  touch
10.0%      100  small   +0x0..0x63000   touch
)")) << result;
}

TEST(DataText, FalseSharingShowsWithItsThreadsAndFunctions) {
  const auto lines = as_text("cacheline", "line").out;
  EXPECT_THAT(lines, testing::ContainsRegex(
                         "\\(100 samples\\) in cache line 0x[0-9a-f]+040 of process [0-9]+, shared "
                         "by 2 threads at different offsets: false sharing"));
  EXPECT_THAT(lines, testing::ContainsRegex("50 +[0-9]+  data  tallies\\+0x40  count_hit"));
  EXPECT_THAT(lines, testing::ContainsRegex("50 +[0-9]+  data  tallies\\+0x48  count_miss"));
  const auto pages = as_text("page", "line").out;
  EXPECT_THAT(
      pages,
      testing::ContainsRegex(
          "\\(100 samples\\) in page 0x[0-9a-f]+000 of process [0-9]+, shared by 2 threads\n"));
}

TEST(DataText, ProcessesMeetInTheMemoryThatTheyShare) {
  EXPECT_THAT(as_text("cacheline", "memory").out,
              testing::ContainsRegex("\\(100 samples\\) in cache line \\[shared memory "
                                     "[0-9]+\\]\\+0x40, shared by 2 threads at"));
}

TEST(DataText, ASavedRunShowsTheSame) {
  const TempDir folder;
  const auto saved = folder.write(
      "run.json",
      sample_every_fault({"--by", "cacheline", "--", workload("data"), "line"}).result.out);
  EXPECT_THAT(run_readlat({"report", saved}).out, HasSubstr("false sharing"));
  EXPECT_EQ(run_readlat({"report", saved, "--by", "cacheline"}).out,
            run_readlat({"report", saved}).out);
  EXPECT_THAT(run_readlat({"report", saved, "--by", "data"}).out,
              testing::ContainsRegex("100  tallies "));
  EXPECT_THAT(run_readlat({"report", saved, "--format", "html"}).out, HasSubstr("+0x48"));
}

TEST(DataText, AnEventWithoutAddressesIsRefusedBeforeTheCommandRuns) {
  for (const char* event : {"cpu-clock", "context-switches", "instructions"}) {
    const auto result = run_readlat({"sample", "-e", event, "--by", "data", "--", "echo", "ran"});
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err,
                testing::AllOf(HasSubstr("gives no address"), HasSubstr("-e page-faults")));
  }
}

TEST(DataText, APluginIsToldTheVariable) {
  const auto run = sample_every_fault({"--dlfilter", workload("print_everything.so"), "--dlarg",
                                       "count_miss", "--", workload("data"), "line"});
  EXPECT_THAT(run.result.err, HasSubstr("data sym=tallies dso=" + workload("data")));
  EXPECT_THAT(run.result.err, HasSubstr("data symoff=72 size=4096"));
}

}  // namespace
}  // namespace readlat::test
