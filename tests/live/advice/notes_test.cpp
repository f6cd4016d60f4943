// What readlat says of a run with no calls, and of options that were probably not meant so.
#include <gmock/gmock.h>

#include "support/environment.h"
#include "support/tally.h"

namespace readlat::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// The messages of a run that has to succeed, in a folder of its own.
std::string messages(const std::string& arguments) {
  const TempDir folder;
  const auto result = run(Argv{"env", "-C", folder.path(), readlat_path()} + words(arguments));
  EXPECT_EQ(result.status, 0) << arguments << result;
  return result.err;
}

TEST(Notes, AnOptionThatDoesNothingOrSomethingElse) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--max-rate 5", "--max-rate has no effect without --slower-than"},
      {"--max-keys 5", "--max-keys has no effect without --by"},
      {"--max-depth 5", "--max-depth has no effect"},
      {"-k", "no effect without a kernel function"},
      {"-k --backend fentry", "-k contradicts --backend fentry"},
      {"--returns trampoline", "no effect without a user function"},
      {"--everywhere", "no effect without a user function"},
      {"--children", "--children has no effect with a command"},
      {"--format json -u", "--microseconds has no effect with --format json"},
      {"--format csv --top 3", "--top has no effect with --format csv"},
      {"--format csv --format json", "only the last counts: json"},
      {"--comm a --not-comm a", "although --comm names it"},
      {"-d 10 -i 20", "longer than -d"},
      {"-i 1000", "write 1000ms"},
      {"-d 1 --slower-than 2s", "no call can reach"},
      {"--slower-than 1", "--slower-than 1 means 1 s. For less, write 1ms or 1us"},
      {"--explain --tail 99", "--tail 99 means 99 s. For the percentile, write p99"},
      {"--explain --tail 5", "a time like 5ms"},
      {"-o run.json", "run.json will hold text, whatever its name. For json, give --format json"},
      {"-o run.HTML --format json", "give --format html"}};
  for (const auto& [options, note] : cases)
    EXPECT_THAT(messages("--syscall execve " + options + " -- true"), HasSubstr(note));

  EXPECT_THAT(messages("stat -e cs -x , -T -- true"), HasSubstr("--time has no effect"));
  EXPECT_THAT(messages("stat -e cs -o a.json -- true"), HasSubstr("--format json"));
  EXPECT_THAT(messages("sample -e cpu-clock -o a.svg -- true"), HasSubstr("--format flamegraph"));
  EXPECT_THAT(messages("sample -e cpu-clock --returns auto -- true"),
              HasSubstr("without --during"));
}

TEST(Notes, OfReportAndDiffComeOnceWhereverTheFilesStand) {
  const TempDir folder;
  const auto saved = folder / "run.json";
  messages("--syscall execve --format json -o " + saved + " -- true");
  const std::string note = "readlat: note: --top has no effect with --format json\n";
  EXPECT_EQ(messages("report --top 3 " + saved + " --format json"), note);
  EXPECT_EQ(messages("report --top 3 --format json " + saved + " --by none"), note);
  EXPECT_THAT(messages("diff --top 3 " + saved + " " + saved + " --format json"), HasSubstr(note));
  EXPECT_THAT(messages("report -u -m " + saved), HasSubstr("-u contradicts -m"));
}

TEST(Notes, NoneForASoundCommandLine) {
  for (const char* arguments :
       {"--syscall execve --syscall close --by comm --by pid --max-keys 9 -d 10 -i 1 -T -u -o "
        "a.txt",
        "--syscall execve --slower-than 0.001 --max-rate 5 --explain --tail 5ms --not-comm a "
        "--not-comm "
        "b",
        "--syscall execve --slower-than 2s --format json --format json -o a.json",
        "stat -e cs -e task-clock -x ; -o a.csv",
        "sample -e cpu-clock --during syscall:execve --during syscall:close"}) {
    EXPECT_THAT(messages(arguments + std::string(" -- true")), Not(HasSubstr("note:")));
  }
}

TEST(Notes, AnEmptyVariableDoesNotTakeTheNextWord) {
  expect_refusal(run_readlat(words("--syscall read --comm= --format csv -- true")), 2,
                 {"--comm= has no value"});
}

TEST(NoCalls, GetTheirLikeliestReason) {
  EXPECT_THAT(messages("--syscall clock_gettime -- date"), HasSubstr("vDSO"));
  EXPECT_THAT(messages("--syscall execve --comm nobody -- true"),
              HasSubstr("--comm may have left them all out"));
  EXPECT_THAT(messages("--func libz:inflate -- true"), HasSubstr("libz:inflate had no calls: "));
#if defined(__x86_64__)
  EXPECT_THAT(messages("--syscall open,close -- cat /dev/null"), HasSubstr("Try --syscall openat"));
  EXPECT_THAT(messages("--syscall open,openat -- cat /dev/null"), Not(HasSubstr("openat instead")));
#endif
}

}  // namespace
}  // namespace readlat::test
