// Runs the commands of the manual; page.h says which lines those are.
#include <gmock/gmock.h>
#include <sched.h>

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "options.h"
#include "reader.h"

namespace readlat::test {
namespace {

using testing::ContainsRegex;

/// What ./app cannot bring about at will. A command that names one may have no calls to report.
constexpr std::array kRareEvents{"contention_begin", "mm_vmscan_direct_reclaim_begin"};

/// A regular expression that the command's report matches only if it has something to show.
std::string evidence_for(const Command& command) {
  const auto mentions = [&](const char* text) {
    return command.text.find(text) != std::string::npos;
  };
  const auto formats = command.values("--format");
  const auto format = formats.empty() ? "text" : formats.back();
  if (std::ranges::any_of(kRareEvents, mentions)) return "[0-9] recorded";
  if (format == "json") return R"re("(recorded|samples|value)":[1-9]|"kind":"diff")re";
  if (format == "html") return "<td.*</html>";
  if (format == "flamegraph") return "</title><rect.*</title><rect";
  if (format != "text" || mentions(" | ")) return "[1-9]";
  if (command.subcommand == "serve") return "\nreadlat_latency_seconds_count[^\n]* [1-9]";
  if (command.subcommand == "stat") return "\n[^\n]*[1-9][0-9,.]*  +[a-z]";
  if (command.subcommand == "diff") return "[0-9]%";
  if (command.measures() || command.subcommand == "report") return " [1-9][0-9,]*[ \n]recorded";
  return "[a-z]";
}

void expect_success(const Command& command, const Result& result) {
  SCOPED_TRACE(command.place + ": " + command.text);
  if (command.subcommand == "serve" && std::ranges::count(subcommands(), "readlat serve") == 0) {
    EXPECT_THAT(result.err, testing::StartsWith("readlat: this build of readlat has no serve"));
    return;
  }
  // Two runs of one program can differ by chance, and a gate that says so has done its job.
  constexpr int kRegression = 3;
  const bool is_verdict = command.has("--fail-if") && result.status == kRegression;
  ASSERT_TRUE(result.status == 0 || is_verdict) << result;
  if (!command.is_readlat) return;
  EXPECT_TRUE(testing::Value(result.out, ContainsRegex(evidence_for(command))))
      << "the report lacks " << evidence_for(command) << '\n'
      << result;
  EXPECT_THAT(result.err, Not(ContainsRegex("has no effect|contradicts|whatever its name")));
}

void follow_page(const std::string& path, bool in_guest) {
  Reader reader;
  for (const auto& command : commands_of(*std::ranges::find(manual(), path, &Page::path), in_guest))
    expect_success(command, reader.type(command));
}

std::vector<std::string> pages_with_commands(bool in_guest) {
  std::vector<std::string> paths;
  for (const auto& page : manual()) {
    if (!commands_of(page, in_guest).empty()) paths.push_back(page.path);
  }
  return paths;
}

std::string page_name(const testing::TestParamInfo<std::string>& path) {
  std::string name = std::filesystem::path(path.param).stem();
  std::ranges::replace(name, '-', '_');
  return name;
}

class Commands : public testing::TestWithParam<std::string> {};
class CommandsGuest : public testing::TestWithParam<std::string> {};

TEST_P(Commands, Work) {
  // The manual names fixed ports. In a network of its own, they are free, and lead to no one else.
  ASSERT_EQ(unshare(CLONE_NEWNET), 0);
  const auto loopback = run({"busybox", "ip", "link", "set", "lo", "up"});
  ASSERT_EQ(loopback.status, 0) << loopback;
  follow_page(GetParam(), false);
}

TEST_P(CommandsGuest, Work) {
  ASSERT_NE(guest_series(), "") << "these commands trace the whole machine";
  setenv("TMPDIR", "/run/disk", 1);
  follow_page(GetParam(), true);
}

INSTANTIATE_TEST_SUITE_P(Manual, Commands, testing::ValuesIn(pages_with_commands(false)),
                         page_name);
INSTANTIATE_TEST_SUITE_P(Manual, CommandsGuest, testing::ValuesIn(pages_with_commands(true)),
                         page_name);

TEST(Placing, OnlyACommandOnTheTestsOwnProcessesRunsOnThisMachine) {
  const auto needs_a_guest = [](const char* text) { return Command({"", text}).needs_a_guest(); };
  for (const char* text :
       {"readlat --syscall read", "readlat top", "readlat stat -a -- ./app",
        "readlat --syscall read -p 1", "readlat --syscall read -p \"$(pidof nginx)\"",
        "readlat --func vfs_read -- ./app", "readlat --func libc:malloc -p 1234 --children",
        "readlat --span sched:a,sched:b -p 1234", "readlat stat --by cgroup -- ./app",
        "readlat --reads --container=web -- ./app", "readlat top | grep -- x"})
    EXPECT_TRUE(needs_a_guest(text)) << text;
  for (const char* text : {"readlat --func libc:malloc -p 1234", "readlat top -p $server -d 5",
                           "readlat sample -c 1 -- ls -a", "readlat report run.json"})
    EXPECT_FALSE(needs_a_guest(text)) << text;
}

}  // namespace
}  // namespace readlat::test
