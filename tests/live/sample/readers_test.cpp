// The formats in the programs that read them, and in readlat report when they are large.
#include "base/strings.h"
#include "sampled.h"

namespace readlat::test {
namespace {

using testing::HasSubstr;

constexpr const char* kFlameGraph = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl";

Result sample_as(const std::string& format, const Argv& arguments) {
  return run_readlat(Argv{"sample", "-e", "page-faults", "-c", "1", "--format", format} +
                     arguments);
}

TEST(Readers, FlameGraphDrawsANameThatEndsInANumber) {
  const TempDir folder;
  const auto json = sample_every_fault(Argv{"--sym", "heavy"} + faults("shares", 40)).result.out;
  const auto result =
      run_shell("cd " + folder.path() + "; jq -c '.rows[0].frames[0] = \"RegExp:a b 12\"' " +
                folder.write("run.json", json) + " | $READLAT report - --format folded | perl " +
                kFlameGraph);
  EXPECT_THAT(result.out, HasSubstr(R"(<title>RegExp:a b\x2012 (30 samples, 100.00%)</title>)"))
      << result;
}

TEST(Readers, PprofReadsAProfileAndComparesASubstituteWithItsEvent) {
  const TempDir folder;
  sample_as("pprof", Argv{"-o", folder / "faults.gz"} + faults("shares", 400));
  const auto top = run({"go", "tool", "pprof", "-top", folder / "faults.gz"});
  EXPECT_THAT(top.out, testing::ContainsRegex(" 300 .* heavy\n +100 .* light\n")) << top;

  const auto json = sample(Argv{"-e", "cpu-clock"} + faults("spins", 50)).result.out;
  const auto compared =
      run_shell("cd " + folder.path() + "; run=" + folder.write("run.json", json) + R"(
    $READLAT report $run --format pprof -o clock.gz
    jq -c '.substitute_for = "cache-misses" | .rows[0].weight *= 2' $run | $READLAT report - --format pprof -o other.gz
    go tool pprof -top -diff_base clock.gz other.gz)");
  EXPECT_EQ(compared.status, 0) << compared;
  EXPECT_THAT(compared.out,
              testing::AllOf(HasSubstr("substitute for cache-misses"), HasSubstr("spins")));
}

// stackcollapse-perf.pl --srcline takes the line after each frame for its source, unless the frame
// is "[unknown] ([unknown])". It strips an offset from a name, and keeps the file of "[unknown]".
TEST(Readers, AScriptWithLinesHasOneAfterEachFrameAsPerfsHas) {
  const TempDir folder;
  run({"strip", "-o", folder / "stripped", workload("faults")});
  const auto script =
      sample_as("script", {"--lines", "--stack-size", "256", "--", "sh", "-c",
                           "$0 shares 4; $1 shares 4", workload("faults"), folder / "stripped"})
          .out;
  const auto lines = split(script, '\n');
  for (size_t i = 0; i + 1 < lines.size(); ++i) {
    const bool frame = lines[i].starts_with('\t') && !lines[i].ends_with("[unknown] ([unknown])");
    ASSERT_EQ(lines[i + 1].starts_with("  "), frame) << lines[i] << "\n" << lines[i + 1];
  }
  EXPECT_THAT(script, testing::ContainsRegex(
                          "\\[unknown\\] \\([^\n]*/stripped\\)\n  stripped\\[[0-9a-f]+\\]\n"));
  EXPECT_THAT(script,
              testing::ContainsRegex("heavy\\+0x[0-9a-f]+ [^\n]*\n  [^\n]*faults.c:[0-9]+\n"));
  EXPECT_THAT(script, HasSubstr("[truncated] ([unknown])\n  [unknown][0]\n"));
}

TEST(Readers, ReportOpensAProfileOfManyTimesItsOwnMemory) {
  // 20,000 distinct stacks of 40 names of 400 bytes: 320 MB, for a limit of 150 MB.
  const TempDir folder;
  const auto writer = folder.write("write.py", R"(
import json, random, sys
run = json.loads(sys.stdin.read())
names = [f"function_{i}_" + "x" * 388 for i in range(500)]
run.update(rows="ROWS", locations=[{"function": name, "file": "app", "kernel": False} for name in names])
before, after = json.dumps(run).split('"ROWS"')
sys.stdout.write(before + "[")
for row in range(20000):
    stack = random.choices(range(500), k=40)
    frames = '","'.join(names[i] for i in stack)
    sys.stdout.write(f'{"," if row else ""}{{"comm":"app","count":1,"weight":1,"frames":["{frames}"],"locations":{stack}}}')
sys.stdout.write("]" + after)
)");
  const auto result =
      run_shell("set -e -o pipefail; cd " + folder.path() + "; python3 " + writer + " >big.json <" +
                folder.write("run.json", sample_every_fault(faults("shares", 4)).result.out) + R"(
    ulimit -d 150000
    $READLAT report big.json --format json | $READLAT report - --format flamegraph -o flame.svg
    grep -o 'function_[0-9]*_' flame.svg | sort -u | wc -l
    test $(stat -c %s flame.svg) -lt 5000000
    $READLAT report big.json --format folded | wc -l)");
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.out, "500\n20000\n");
}

}  // namespace
}  // namespace readlat::test
