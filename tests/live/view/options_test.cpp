#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/trace.h"

namespace readlat::test {
namespace {

TEST(TopOptions, ThoseThatMakeNoSenseAreRefused) {
  const auto top = [](const Argv& options) {
    return run_readlat(Argv{"top"} + options + Argv{"--", "true"});
  };
  for (const Argv& options : std::vector<Argv>{{"--by", "comm"},
                                               {"--where", "ret < 0"},
                                               {"--file", "*.db"},
                                               {"--filetype", "reg"},
                                               {"--fs", "ext4"}}) {
    expect_refusal(top(options), 2, {options.front(), "only with a target", "--syscall read"});
  }
  expect_refusal(top({"--format", "csv"}), 2, {"csv", "text, json or html"});
  expect_refusal(top({"--explain"}), 2, {"--explain"});
  expect_refusal(top({"-o", "/no/such/folder/top.txt"}), 1, {"cannot write"});
}

TEST(TopOptions, WithoutATerminalTheRunEndsByItself) {
  const Process sleeper({"sleep", "600"});
  const auto result = run_readlat({"top", "-p", std::to_string(sleeper.pid())});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.err, testing::HasSubstr("one report, of 5 s"));
  EXPECT_THAT(result.out, testing::ContainsRegex("Nothing is delayed|No call was seen"));
}

TEST(TopOptions, ACommandKeepsItsStatusAndStaysOutOfTheJson) {
  const auto result = run_readlat({"top", "--format", "json", "--", "sh", "-c", "echo hi; exit 3"});
  EXPECT_EQ(result.status, 3) << result;
  EXPECT_THAT(result.err, testing::HasSubstr("hi\n"));
  EXPECT_THAT(result.out, testing::StartsWith("{"));
}

}  // namespace
}  // namespace readlat::test
