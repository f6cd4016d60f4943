#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>

#include "base/file.h"
#include "base/process.h"
#include "pane.h"

namespace readlat::test {
namespace {

constexpr const char* kViewIsUp = "readlat top: .*q quit";

class Exits : public testing::Test {
 protected:
  /// One system call is quicker to attach than all, and leaves the terminal no differently.
  pid_t open_view(const std::string& prefix = "", const std::string& rest = "") {
    const pid_t pid =
        pane_.start("top --syscall flock -p " + std::to_string(sleeper_.pid()) + rest, prefix);
    pane_.await(kViewIsUp);
    return pid;
  }

  std::vector<std::string> logs() const {
    std::vector<std::string> texts;
    for (const auto& entry : std::filesystem::directory_iterator(pane_.folder().path())) {
      if (entry.path().filename().string().starts_with("readlat-output-"))
        texts.push_back(read_file(entry.path()));
    }
    return texts;
  }

  Process sleeper_{{"sleep", "600"}};
  Pane pane_;
};

TEST_F(Exits, KeysRestoreTheTerminalAndLeaveTheReport) {
  for (const char* key : {"q", "C-c"}) {
    open_view("clear;", " </dev/null");
    pane_.press({key});
    EXPECT_EQ(pane_.await_shell(), 0) << key;
    EXPECT_THAT(pane_.screen(), testing::HasSubstr("No call was seen"));
  }
}

TEST_F(Exits, SignalsRestoreTheTerminal) {
  for (const int number : {SIGTERM, SIGHUP, SIGQUIT, SIGSEGV, SIGABRT, SIGUSR1}) {
    kill(open_view(), number);
    EXPECT_EQ(pane_.await_shell(), number == SIGTERM || number == SIGHUP ? 0 : 128 + number);
  }
}

TEST_F(Exits, TheShellHasTheTerminalBetweenCtrlZAndFg) {
  open_view();
  for (const bool runs_in_background : {false, true}) {
    pane_.press({"C-z"});
    EXPECT_EQ(pane_.await_shell(), 128 + SIGTSTP);
    if (runs_in_background) {
      pane_.enter("bg; sleep 1.2");
      pane_.await_shell();
    }
    pane_.enter("fg");
    pane_.await(kViewIsUp);
  }
  pane_.press({"q"});
  EXPECT_EQ(pane_.await_shell(), 0);
}

TEST_F(Exits, ATerminalThatGoesAwayEndsTheRunWithoutASignal) {
  const pid_t pid = open_view("trap '' HUP;");
  pane_.close();
  pane_.await_that("readlat's end", [pid] { return !process_is_alive(pid); });
}

TEST_F(Exits, ACommandIsKeptOffTheTerminalAndItsOutputIsShown) {
  pane_.folder().write("work", R"(cat; printf 'out\033[2J\n'; echo err >&2
    until [ -e done ]; do sleep 0.1; done; exit 7)");
  pane_.start("top --syscall flock -- sh work");
  pane_.await(kViewIsUp);
  pane_.press({"o"});
  pane_.await("\nout\\\\x1b\\[2J\nerr\n.*q quit");
  pane_.folder().write("done", "");
  EXPECT_EQ(pane_.await_shell(), 7);
  EXPECT_THAT(pane_.screen(), testing::HasSubstr("\nout\\x1b[2J\nerr\n"));
  EXPECT_THAT(logs(), testing::IsEmpty());
}

TEST_F(Exits, LongOutputStaysInAFileAndPipedInputReachesTheCommand) {
  pane_.start("top --syscall flock -- cat", "seq 100 |");
  EXPECT_EQ(pane_.await_shell(), 0);
  pane_.await("\n100\n.*all of the command's output is in");
  EXPECT_THAT(logs(), testing::ElementsAre(run({"seq", "100"}).out));
}

TEST_F(Exits, ATerminalThatCannotDrawGetsOneReport) {
  for (const std::string type : {"dumb", "no-such-type"}) {
    pane_.start("top --syscall flock -- true", "clear; TERM=" + type);
    EXPECT_EQ(pane_.await_shell(), 0);
    pane_.await("there is no live view.*" + type + ".*No call was seen");
  }
}

}  // namespace
}  // namespace readlat::test
