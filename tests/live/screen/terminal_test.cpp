// The real program's text on a pseudo-terminal.
#include <gmock/gmock.h>

#include <algorithm>

#include "base/strings.h"
#include "base/width.h"
#include "support/environment.h"
#include "support/trace.h"

namespace readlat::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kFullBar = "@|\n";

/// What readlat writes to a terminal of 80 columns. The test fails if a line is wider.
std::string on_terminal(size_t lines, const std::string& locale, const std::string& arguments) {
  const auto command =
      "stty cols 80 rows " + std::to_string(lines) + " && " + readlat_path() + " " + arguments;
  auto result = run({"env", "TERM=dumb", "LC_ALL=" + locale, "SHELL=/bin/sh", "script", "-qec",
                     command, "/dev/null"});
  EXPECT_EQ(result.status, 0) << result;
  std::erase(result.out, '\r');
  for (const auto line : split(result.out, '\n')) {
    // These two have a path or the host's name, which can be of any length.
    if (line.starts_with("Tracing") || line.ends_with('Z')) continue;
    EXPECT_LE(display_width(line), 80U) << result;
  }
  return result.out;
}

/// Ten programs. Each has both of the calls that can stand in for vfs_read.
std::string ten_readers() {
  std::string command = " -- " + workload("calls");
  for (int i = 0; i < 10; ++i) command += " name=app" + std::to_string(i) + " read=100 pread=11";
  return command;
}

TEST(Terminal, ALiveRunFitsAndHasOneRowForEachProgram) {
  const auto text = on_terminal(24, "C.UTF-8", "--func vfs_read --by comm" + ten_readers());
  const auto report = text.substr(text.rfind("\nvfs_read (") + 1);
  EXPECT_LT(std::ranges::count(report, '\n'), 24) << text;
  EXPECT_THAT(report, AllOf(ContainsRegex("\napp3 +111 [^\n]*█"), HasSubstr("\ncomm ")));
  EXPECT_EQ(report.starts_with("vfs_read (substitute)"), !kernel_can_probe_functions()) << text;
}

TEST(Terminal, ASavedRunFollowsTheHeightTheLocaleAndTheOptions) {
  const TempDir folder;
  const auto file = folder.write("run.json", "");
  ASSERT_EQ(run_shell("$READLAT --syscall read --by comm --format json -o " + file + ten_readers())
                .status,
            0);
  const auto report = "report " + file;
  EXPECT_THAT(on_terminal(20, "C", report),
              AllOf(ContainsRegex("\napp3 +100 [^\n]*@"), Not(HasSubstr(kFullBar))));
  EXPECT_THAT(on_terminal(200, "C", report), HasSubstr(kFullBar));
  EXPECT_THAT(on_terminal(200, "C", report + " --charts 0"), Not(HasSubstr(kFullBar)));
  EXPECT_EQ(on_terminal(24, "C", report + " -u"), run_readlat({"report", file, "-u"}).out);
  EXPECT_EQ(on_terminal(24, "C", report + " | cat"), run_readlat({"report", file}).out);

  EXPECT_THAT(run_readlat({"report", file, "--charts", "0"}).out, Not(HasSubstr(kFullBar)));
  EXPECT_THAT(run_readlat({"report", file, "--charts", "1", "--format", "csv"}).err,
              HasSubstr("--charts has no effect with --format csv"));
  expect_refusal(run_readlat({"report", file, "--charts", "some"}), 2,
                 {"--charts", "whole number"});
}

}  // namespace
}  // namespace readlat::test
