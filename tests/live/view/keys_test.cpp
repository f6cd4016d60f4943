#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "base/file.h"
#include "pane.h"

namespace readlat::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// `victim` waits for a file lock that `holder` has, again and again.
constexpr const char* kLockScript = R"sh(
ln -s "$(command -v flock)" holder; ln -s "$(command -v flock)" victim
while ./holder -o lock sh -c './victim lock true & sleep 0.4'; do sleep 0.05; done)sh";

/// Sleeps under names that would clear the screen, set its title, or take two cells a character.
constexpr const char* kNamesScript = R"sh(
while :; do
  for name in '\033[2J\033]0;x\007' '数据库' 'a\nb%%n\377'; do
    printf "$name" >/proc/$$/comm; : "$(sleep 0.05)"
  done
done)sh";

std::vector<std::string> saved_runs(const Pane& pane) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(pane.folder().path())) {
    if (entry.path().extension() == ".json") paths.push_back(entry.path());
  }
  return paths;
}

TEST(Keys, FindExplainAndSaveAFileLock) {
  Pane pane;
  pane.folder().write("work", kLockScript);
  pane.start("top -- sh work");
  pane.await("the last [0-9]+ s of sh.*\nvictim (lost|is stuck) [^\n]*in flock");
  pane.await("program +call +calls/s +p50 +p99 +max +\\*lost +cause");
  pane.press({"Left"});
  pane.await("\\*max");
  pane.press({"g"});
  pane.await("program +pid +call");
  pane.press({"g", "g", "/", "victim flock", "Enter"});
  pane.await(">.victim +flock.*Filter: victim flock +1/");
  pane.press({"Enter"});
  pane.await("Next: readlat --syscall flock --explain.*\\|@+");
  pane.press({"?"});
  pane.await("pause the view; tracing goes on");
  pane.press({"Escape"});
  pane.await("Filter: victim");
  pane.press({"Escape"});
  pane.await_no("Filter");
  pane.press({"p", "s", "s"});
  pane.await("PAUSED.*Saved the whole run as");
  pane.press({"q"});
  pane.await_no("PAUSED");
  pane.await("waiting for the command");
  pane.press({"C-c"});
  pane.await_shell();

  const auto saved = saved_runs(pane);
  ASSERT_EQ(saved.size(), 2U);
  const auto report = run_readlat({"report", saved.front()});
  EXPECT_EQ(report.status, 0) << report;
  EXPECT_THAT(report.out, ContainsRegex("victim (lost|is stuck) [^\n]*in flock"));
}

TEST(Keys, ASaveThatFailsEndsNothing) {
  Pane pane;
  const Process sleeper({"sleep", "600"});
  pane.start("top -p " + std::to_string(sleeper.pid()), "cd /proc;");
  pane.await("readlat top");
  pane.press({"s"});
  pane.await("Not saved: cannot make /proc/readlat-top-");
  pane.press({"?"});
  pane.await("list the keys");
}

TEST(Drawing, ShowsTargetsWithHostileNamesAndFollowsResizes) {
  Pane pane;
  pane.folder().write("work", kNamesScript);
  pane.start("top --syscall wait4 --by comm -- sh work", "COLUMNS=80 LINES=24");
  pane.await("\n[> ].数据库 +wait4");
  pane.resize(150, 40);
  pane.await(R"(\\x1b\[2J\\x1b]0;x\\x07 +wait4)");
  const auto wide = pane.await("a\\\\x0ab%n\\\\xff +wait4.* {60}1/[0-9]\n$");
  EXPECT_EQ(std::ranges::count(wide, '\n'), 40);
  pane.resize(2, 2);
  pane.await("^re\n");
  pane.resize(40, 8);
  pane.await("^readlat top.*\\*lost.*q quit +1/[0-9]\n$");
}

TEST(Drawing, HasColourOnlyWhereItIsWanted) {
  for (const std::string setting : {"", "NO_COLOR=1 LANG=C", "TERM=vt100"}) {
    Pane pane;
    pane.folder().write("work", std::string("printf 数 >/proc/$$/comm\n") +
                                    "flock lock flock lock true & while :; do sleep 0.1; done");
    pane.start("top --syscall flock,wait4 --by comm -- sh work", setting);
    pane.await("\nflock is stuck in flock.*\n>!flock +flock");
    pane.await(setting.ends_with("LANG=C") ? R"(\\xe6\\x95\\xb0 +wait4)" : "数 +wait4");
    const auto red = HasSubstr("\x1b[31m");
    if (setting.empty()) {
      EXPECT_THAT(pane.screen(true), red);
    } else {
      EXPECT_THAT(pane.screen(true), Not(red)) << setting;
    }
    pane.press({"C-c"});
    pane.await_shell();
  }
}

}  // namespace
}  // namespace readlat::test
