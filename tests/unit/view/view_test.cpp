#include "view/view.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <clocale>
#include <deque>

#include "intervals.h"
#include "view/cells.h"

namespace readlat::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class LiveView : public testing::Test {
 protected:
  void TearDown() override { std::setlocale(LC_CTYPE, "C"); }

  void show(model::LatencyReport report, std::vector<std::string> warnings = {}) {
    view_.update(reports_.emplace_back(std::move(report)), std::move(warnings));
  }

  void show_three() {
    show(interval_of({{"app", 10, 600 * kMs},
                      {.program = "db", .pid = 9, .count = 50, .call = "fcntl", .holder = "cron"},
                      {.program = "web", .pid = 200, .ns = 2 * kMs, .container = "front"}}));
  }

  void show_hundred() {
    std::vector<LockedCalls> calls(100);
    for (int i = 0; i < 100; ++i) calls[i] = {"p" + std::to_string(i), i, kMs - i};
    show(interval_of(calls));
  }

  void type(std::string_view text) {
    for (const unsigned char byte : text) view_.press(byte);
  }

  std::string screen(view::Size size = {80, 24}) {
    std::string text;
    for (const auto& line : view_.frame(size)) text += line.text + '\n';
    return text;
  }

  /// The first word of each line of the table, with the marks before it.
  std::vector<std::string> names() {
    std::vector<std::string> found;
    bool in_table = false;
    for (const auto& line : view_.frame({80, 24})) {
      if (in_table && line.text.empty()) break;
      if (in_table) found.push_back(line.text.substr(0, line.text.find(' ', 2)));
      in_table |= line.text.ends_with("cause");
    }
    return found;
  }

  std::vector<std::string> output_;
  std::deque<model::LatencyReport> reports_;
  view::View view_{{"every process", [this] { return output_; }}};
};

TEST_F(LiveView, HasTheWindowTheFindingsAndEveryColumnIn80Columns) {
  EXPECT_THAT(screen(), HasSubstr("Measuring"));
  show(interval_of({{"fifteen-letters", 10, 600 * kMs}}, 10));
  EXPECT_THAT(screen(),
              AllOf(HasSubstr("the last 10 s of every process"),
                    HasSubstr("\nfifteen-letters lost 0.6 s in flock on /srv/app.lock"),
                    ContainsRegex("program +call +calls/s +p50 +p99 +max +\\*lost +cause"),
                    ContainsRegex("> fifteen-letters +flock +0.1 .* 600ms +file lock")));
}

TEST_F(LiveView, TheCulpritStaysWhenRoomIsShort) {
  show(interval_of({{.program = "fifteen-letters", .call = "fdatasync"}}));
  EXPECT_THAT(screen(),
              ContainsRegex("p50.*> fifteen-letters fdatasync [^\n]* file lock: backup\n"));
  show(interval_of(
      {{.program = "fifteen-letters", .call = "copy_file_range", .holder = "a-long-culprit"}}));
  EXPECT_THAT(screen(), AllOf(HasSubstr("p50"), HasSubstr("ms file... a-long-culprit\n")));
  EXPECT_THAT(screen({74, 24}),
              AllOf(Not(HasSubstr("p50")), HasSubstr("p99"), HasSubstr("... a-long-culprit\n")));
}

TEST_F(LiveView, JoinsSubstitutesAndSaysSoWhateverTheNotices) {
  auto report = interval_of({});
  report.top->has_targets = true;
  report.by = {"comm"};
  report.targets = {{"read", "tracepoint", "vfs_read"}, {"pread64", "tracepoint", "vfs_read"}};
  for (const auto& target : report.targets)
    report.rows[{.target = target, .key = {"db"}}].latency.record(kMs);
  view_.add_notice("o shows the command's output");
  show(report);
  EXPECT_THAT(names(), ElementsAre("> db"));
  EXPECT_THAT(screen(), AllOf(ContainsRegex("db +vfs_read +2.0 "),
                              HasSubstr("Substitutes: read+pread64 for vfs_read")));
}

TEST_F(LiveView, TheNextCommandIsContinuedWithABackslash) {
  show_three();
  type("\n");
  EXPECT_THAT(screen({46, 24}),
              HasSubstr("\nNext: readlat --syscall flock --explain \\\n    --comm app -d 10\n"));
}

TEST_F(LiveView, SortsByEachColumnInBothDirections) {
  show_three();
  EXPECT_THAT(names(), ElementsAre("> app", "  db", "  web"));
  type("r");
  EXPECT_THAT(names(), ElementsAre("> web", "  db", "  app"));
  for (const auto& [title, first] :
       std::vector<std::pair<std::string, std::string>>{{"cause", "app"},
                                                        {"program", "app"},
                                                        {"call ", "db"},
                                                        {"calls/s", "db"},
                                                        {"p50", "app"},
                                                        {"p99", "app"},
                                                        {"max", "app"},
                                                        {"lost", "app"}}) {
    type(">");
    EXPECT_THAT(screen(), HasSubstr('*' + title));
    EXPECT_EQ(names().front(), "> " + first) << title;
  }
  type("<");
  EXPECT_THAT(names(), ElementsAre("> app", "  web", "  db"));
}

TEST_F(LiveView, GroupsByProcessAndContainerAndSortsPidsAsNumbers) {
  show_three();
  type("g>>>");
  EXPECT_THAT(screen(), HasSubstr("*pid"));
  EXPECT_THAT(names(), ElementsAre("> db", "  app", "  web"));
  type("g");
  EXPECT_THAT(screen(), ContainsRegex("container .*\\*lost"));
  EXPECT_THAT(names(), ElementsAre("> web", "  web", "  front"));
}

TEST_F(LiveView, FiltersByEveryWordInNamesAndCauses) {
  show_three();
  type("/BACKUP");
  EXPECT_THAT(names(), ElementsAre("> app", "  web"));
  type(" we\n");
  EXPECT_THAT(names(), ElementsAre("> web"));
  EXPECT_THAT(screen(), HasSubstr("Filter: BACKUP we"));
  type("/");
  EXPECT_EQ(view_.press('q'), view::View::Action::kNone);
  EXPECT_THAT(screen(), HasSubstr("No line passes"));
  type("\x7f\n\x1b");
  EXPECT_EQ(names().size(), 3U);
  EXPECT_EQ(view_.press('q'), view::View::Action::kQuit);
}

TEST_F(LiveView, TheSelectionStaysOnItsLine) {
  show_three();
  type("j");
  show(interval_of(
      {{"new", 1, 9 * kMs}, {"app", 10, 8 * kMs}, {.program = "db", .pid = 9, .call = "fcntl"}}));
  EXPECT_THAT(names(), ElementsAre("  new", "  app", "> db"));
  type("\n");
  show(interval_of({{"new"}}));
  EXPECT_THAT(screen(), AllOf(HasSubstr("has left the table"), HasSubstr("program db")));
  type("\x1b");
  EXPECT_THAT(names(), ElementsAre("> new"));
}

TEST_F(LiveView, ScrollsToTheSelection) {
  show_hundred();
  const size_t visible = names().size();
  view_.press(view::kPageDown);
  EXPECT_EQ(names().back(), "> p" + std::to_string(visible));
  view_.press(view::kEnd);
  EXPECT_THAT(screen({40, 6}), AllOf(HasSubstr("> p99"), HasSubstr("100/100")));
  view_.press(view::kHome);
  EXPECT_EQ(names().front(), "> p0");
}

TEST_F(LiveView, APausedViewKeepsItsFiguresAndTakesKeys) {
  show_three();
  type("p");
  show(interval_of({{"later"}}));
  type("g");
  EXPECT_THAT(screen(),
              AllOf(HasSubstr("PAUSED"), ContainsRegex("web +200"), Not(HasSubstr("later"))));
  type("p");
  EXPECT_THAT(names(), ElementsAre("> later"));
}

TEST_F(LiveView, EnterOpensAPageThatScrolls) {
  show_three();
  type("\n");
  EXPECT_THAT(screen(), AllOf(HasSubstr("held by backup"), HasSubstr("|@@@@"),
                              HasSubstr("Next: readlat --syscall flock --explain")));
  EXPECT_THAT(screen({80, 6}), AllOf(HasSubstr("more lines"), Not(HasSubstr("locks_lock"))));
  view_.press(view::kEnd);
  EXPECT_THAT(screen({80, 6}), HasSubstr("locks_lock_inode_wait"));
}

TEST_F(LiveView, MarksStuckCallsAndSaysWhatIsMissing) {
  auto report = interval_of({{"app"}});
  report.running.push_back({.target = {"flock", "tracepoint"},
                            .latency_ns = 5'000 * kMs,
                            .comm = "hung",
                            .wait = lock_wait("backup"),
                            .lost_ns = 5'000 * kMs});
  report.ledger.lost["no_room"] = 7;
  view_.add_notice("a module was unloaded");
  show(report, {"raise --max-threads"});
  EXPECT_THAT(names(), ElementsAre(">!hung", "  app"));
  EXPECT_THAT(screen(), HasSubstr("7 calls not timed, 1 warning, 1 notice (press n): raise --max"));
  type("n");
  EXPECT_THAT(screen(), AllOf(HasSubstr("note: a module was unloaded"), HasSubstr("7 not timed")));
}

TEST_F(LiveView, FollowsTheCommandsOutputUntilTheUserScrolls) {
  output_.assign(50, "old");
  type("o");
  screen();
  output_.emplace_back("new \x1b[2J");
  EXPECT_THAT(screen(), HasSubstr("new \\x1b[2J"));
  type("k");
  output_.emplace_back("newer");
  EXPECT_THAT(screen(), Not(HasSubstr("new")));
}

TEST_F(LiveView, EveryPageFitsEveryWindowInEveryLocale) {
  for (const char* locale : {"C", "C.UTF-8"}) {
    ASSERT_NE(std::setlocale(LC_CTYPE, locale), nullptr);
    show(interval_of({{"数据库数据", 1, 900 * kMs},
                      {.program = "\u0301e\u0301", .ns = 800 * kMs, .holder = "备份"},
                      {.program = "", .ns = 700 * kMs, .call = std::string(300, 'x')}}));
    for (const char* keys : {"", "/数", "\x1b\n", "?", "n", "o", "\x1bggg"}) {
      type(keys);
      for (const size_t width : {0, 1, 2, 3, 7, 20, 41, 80, 200}) {
        for (const size_t height : {0, 1, 2, 3, 4, 9, 16, 24}) {
          view_.tell("保存 a message that is long enough to be folded");
          const auto frame = view_.frame({width, height});
          ASSERT_EQ(frame.size(), height);
          for (const auto& line : frame) {
            ASSERT_LE(view::cells_of(line.text), width) << line.text;
            ASSERT_EQ(line.text.find_first_of("\n\t\x1b"), std::string::npos);
          }
        }
      }
    }
  }
}

TEST_F(LiveView, WideCharactersTakeTwoCellsOrAreEscaped) {
  EXPECT_EQ(view::printable("数\t"), "\\xe6\\x95\\xb0\\x09");
  ASSERT_NE(std::setlocale(LC_CTYPE, "C.UTF-8"), nullptr);
  EXPECT_EQ(view::printable("数\xff"), "数\\xff");
  EXPECT_EQ(view::cut("数据库数据", 8), "数据...");
  EXPECT_THAT(view::folded("one 数据库数据", 8), ElementsAre("one", "  数据库", "  数据"));
  show(interval_of({{"数据库数据", 1, 2 * kMs}, {"abcdefghij"}}));
  EXPECT_THAT(screen(), AllOf(HasSubstr("> 数据库数据 flock"), HasSubstr("  abcdefghij flock")));
}

}  // namespace
}  // namespace readlat::test
