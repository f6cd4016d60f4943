// Bad input, and the commands that only tell.
#include "base/file.h"
#include "ways.h"

namespace readlat::test {
namespace {

/// The command would print, if it were started.
Result attempt(const Argv& options) {
  return run_readlat(options + Argv{"--"} + calls("say=started"));
}

TEST(BadInput, MalformedOptions) {
  const std::vector<Argv> cases = {
      {"-d", "soon"},         {"-d", "-1"},          {"-d", "0"},
      {"-d", "1e999"},        {"-d", "5 parsecs"},   {"-i", "0"},
      {"-i", "nan"},          {"--by", "colour"},    {"--by", ""},
      {"-p", "abc"},          {"-p", "0"},           {"-p", "99999999999"},
      {"-t", "1.5"},          {"-C", "3-1"},         {"-C", "x"},
      {"--format", "yaml"},   {"--backend", "best"}, {"--top", "-1"},
      {"--max-keys", "0"},    {"--max-depth", "0"},  {"--max-keys", "99999999999"},
      {"--max-threads", "0"}, {"-u", "-m"},          {"--max-threads", "99999999999"},
      {"--func", ""},         {"--frobnicate"},      {"--max-depth", "100000"},
  };
  for (const auto& options : cases) {
    SCOPED_TRACE(testing::PrintToString(options));
    expect_refusal(attempt(by_syscall().options + options), 2, {options[0]});
  }
}

TEST(BadInput, NothingToTime) {
  expect_refusal(attempt({"--by", "comm"}), 2, {"--func", "--syscall"});
}

TEST(BadInput, MisspeltNamesGetSuggestions) {
  expect_refusal(attempt({"--syscall", "opnat"}), 2, {"opnat", "openat"});
  expect_refusal(attempt({"--func", "vfs_raed"}), 1, {"vfs_raed", "vfs_read", "inlin"});
}

TEST(BadInputGuest, MisspeltAndInlinedNames) {
  expect_refusal(attempt({"--func", "vfs_raed"}), 1, {"vfs_raed", "vfs_read", "inlin"});
  expect_refusal(attempt({"--func", "list_empty"}), 1, {"list_empty", "inlin"});
}

TEST(BadInput, AProcessThatHasEnded) {
  Process gone(calls(""));
  const std::string pid = std::to_string(gone.pid());
  gone.finish();
  expect_refusal(attempt({"--syscall", "read", "-p", pid}), 1, {pid});
  expect_refusal(attempt({"--syscall", "read", "-t", pid}), 1, {pid});
}

TEST(BadInput, ACpuThatIsNotThere) {
  expect_refusal(attempt({"--syscall", "read", "-C", "8000"}), 1, {"8000"});
}

TEST(BadInput, AnOutputThatCannotBeWritten) {
  const TempDir dir;
  for (const auto& path : {dir / "missing/run.json", dir.path()}) {
    expect_refusal(attempt({"--syscall", "read", "-o", path}), 1, {path});
  }
}

TEST(BadInput, AFailedStartKeepsTheOldOutput) {
  const TempDir dir;
  const std::string file = dir.write("run.json", "precious");
  EXPECT_EQ(attempt({"--func", "no_such_function", "-o", file}).status, 1);
  EXPECT_EQ(read_file(file), "precious");
}

TEST(BadInput, ACommandThatCannotRun) {
  const TempDir dir;
  const std::string text = dir.write("text", "");
  expect_refusal(run_readlat({"--syscall", "read", "--", "no-such-command"}), 127,
                 {"no-such-command"});
  expect_refusal(run_readlat({"--syscall", "read", "--", text}), 126, {text});
}

TEST(BadInput, AFileThatIsNotBtf) {
  const TempDir dir;
  for (const auto& path : {dir.write("text", "not BTF"), dir / "missing"}) {
    expect_refusal(attempt({"--syscall", "read", "--btf", path}), 1, {path});
  }
}

TEST(Telling, Version) {
  const Result version = run_readlat({"--version"});
  EXPECT_EQ(version.status, 0);
  EXPECT_THAT(version.out, ContainsRegex(R"(^readlat [0-9]+\.[0-9]+\.[0-9]+)"));
}

TEST(Telling, ListsSystemCalls) {
  const Result all = run_readlat({"list", "syscalls"});
  EXPECT_EQ(all.status, 0);
  EXPECT_GT(std::ranges::count(all.out, '\n'), 300);

  const std::string some = "\n" + run_readlat({"list", "syscalls", "pread*"}).out;
  EXPECT_THAT(some, ContainsRegex("\npread64[ \n]"));
  EXPECT_THAT(some, ContainsRegex("\npreadv[ \n]"));
  EXPECT_THAT(some, Not(ContainsRegex("\nread[ \n]")));
}

void expect_doctor_covers_every_backend() {
  const Result result = run_readlat({"doctor"});
  EXPECT_EQ(result.status, 0) << result;
  for (const auto* word : {"BTF", "fentry", "kprobe", "tracepoint"}) {
    EXPECT_THAT(result.out, HasSubstr(word));
  }
}

TEST(Telling, Doctor) {
  expect_doctor_covers_every_backend();
}

TEST(TellingGuest, Doctor) {
  expect_doctor_covers_every_backend();
}

}  // namespace
}  // namespace readlat::test
