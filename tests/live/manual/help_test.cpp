#include <gmock/gmock.h>

#include "base/strings.h"
#include "options.h"
#include "support/process.h"

namespace readlat::test {
namespace {

using testing::HasSubstr;

TEST(Help, FitsTwoScreensOfEightyColumns) {
  for (const auto& command : subcommands()) {
    const auto brief = help_of(command, "--help");
    EXPECT_LT(std::ranges::count(brief, '\n'), 48) << brief;
    const auto both = brief + help_of(command, "--help-all");
    for (const auto line : split(both, '\n'))
      EXPECT_LE(line.size(), 80U) << command << ": " << line;
  }
}

TEST(Help, StartsWithAllThatReadlatDoesAndListsTheCommands) {
  const auto help = help_of("readlat", "--help");
  for (const char* word : {"Times calls", "who waits", "why", "samples", "counts", "diffs"})
    EXPECT_THAT(help.substr(0, help.find('\n')), HasSubstr(word));
  for (const char* name : {"top", "sample", "stat", "report", "diff", "serve", "list", "doctor"})
    EXPECT_THAT(help, HasSubstr(std::string("\n  readlat ") + name + ' '));
}

TEST(Help, SaysWhereTheOptionsAreThatItLeavesOut) {
  for (const auto& command : subcommands()) {
    const auto brief = help_of(command, "--help");
    auto shown = options_in(brief);
    shown.insert({"-h", "--help", "--help-all"});
    const auto all = options_in(help_of(command, "--help-all"));
    EXPECT_THAT(shown, testing::IsSubsetOf(all)) << command;
    const auto full = command + (shown == all ? " --help" : " --help-all");
    EXPECT_EQ(brief.find(full + " lists every option") == std::string::npos, shown == all) << brief;

    const auto words = split(command, ' ');
    const auto refused = run_readlat(Argv(words.begin() + 1, words.end()) + Argv{"--qqqqqqqq"});
    EXPECT_THAT(refused.err, HasSubstr("See " + full + ".\n"));
  }
}

TEST(Help, HasOtherSpellings) {
  EXPECT_EQ(run_readlat({"-h"}).out, help_of("readlat", "--help"));
  EXPECT_EQ(run_readlat({"help"}).out, help_of("readlat", "--help"));
  EXPECT_EQ(run_readlat({"help", "top"}).out, help_of("readlat top", "--help"));
  EXPECT_THAT(run_readlat({"help", "tpo"}).err, HasSubstr("Did you mean top?"));
}

}  // namespace
}  // namespace readlat::test
