#include <gtest/gtest.h>

#include "base/cpus.h"
#include "base/duration.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/mounts.h"
#include "base/pattern.h"
#include "base/strings.h"
#include "base/units.h"
#include "run/output.h"
#include "support/environment.h"

namespace readlat {
namespace {

using namespace std::chrono_literals;

TEST(Durations, HaveUnitsAndDefaultToSeconds) {
  EXPECT_EQ(parse_duration("10"), 10s);
  EXPECT_EQ(parse_duration("0.5"), 500ms);
  EXPECT_EQ(parse_duration("500ms"), 500ms);
  EXPECT_EQ(parse_duration(" 1.5 us"), 1500ns);
  EXPECT_EQ(parse_duration("2m"), 2min);
  EXPECT_EQ(parse_duration("0", 0ns), 0ns);
}

TEST(Durations, ThatMakeNoSenseAreRefused) {
  for (const char* text : {"", "ms", "0", "-1", "1x", "1e3", "nan", "inf", "1,5", "9000h"}) {
    EXPECT_THROW(parse_duration(text), Error) << text;
  }
}

TEST(CpuLists, AreSortedAndDistinct) {
  EXPECT_EQ(parse_cpu_list("4,1,3-4\n"), (CpuList{1, 3, 4}));
  EXPECT_EQ(format_cpu_list({0, 1, 2, 5, 7, 8}), "0-2,5,7-8");
  for (const char* text : {"", "1,", "3-1", "1-2-3", "a", "-1", "8192"}) {
    EXPECT_THROW(parse_cpu_list(text), Error) << text;
  }
}

TEST(Suggestions, AreTheNearestNames) {
  const std::vector<std::string_view> names{"vfs_read", "vfs_readv", "vfs_write", "schedule"};
  EXPECT_EQ(suggest("vfs_raed", names), "Did you mean vfs_read or vfs_readv?");
  EXPECT_EQ(suggest("SCHEDULE", names), "Did you mean schedule?");
  EXPECT_EQ(suggest("tcp_sendmsg", names), "");
}

TEST(Patterns, AreNamesGlobsOrExpressions) {
  EXPECT_FALSE(Pattern("vfs_read", false).is_family());
  EXPECT_FALSE(Pattern("vfs_read", false).matches("vfs_readv"));
  EXPECT_TRUE(Pattern("vfs_*v", false).matches("vfs_readv"));
  EXPECT_FALSE(Pattern("vfs_*", false).matches("do_vfs_ioctl"));
  EXPECT_TRUE(Pattern("vfs_(read|ioctl)$", true).matches("do_vfs_ioctl"));
  EXPECT_THROW(Pattern("vfs_(", true), Error);
}

TEST(Mounts, HaveTheirEscapesUndone) {
  const auto mounts =
      parse_mounts("36 35 98:0 /in /my\\040disk rw shared:1 - ext4 /dev/vda rw\nodd\n");
  ASSERT_EQ(mounts.size(), 1U);
  EXPECT_EQ(mounts[0].root, "/in");
  EXPECT_EQ(mounts[0].point, "/my disk");
  EXPECT_EQ(mounts[0].type, "ext4");
}

TEST(Outputs, ChangeNothingBeforeTheFirstWrite) {
  const test::TempDir folder;
  const auto old = folder.write("old", "an earlier result");
  {
    const Output kept(old), never_made(folder / "new");
  }
  EXPECT_EQ(read_file(old), "an earlier result");
  EXPECT_FALSE(path_exists(folder / "new"));
  Output(old).write("later");
  EXPECT_EQ(read_file(old), "later");
}

TEST(Names, KeepTextAndEscapeTheRest) {
  EXPECT_EQ(escape_name("caf\xc3\xa9 \xf0\x9f\x90\x8c"), "caf\xc3\xa9 \xf0\x9f\x90\x8c");
  EXPECT_EQ(escape_name("a\x1b[2J\n"), "a\\x1b[2J\\x0a");
  EXPECT_EQ(escape_name("\\x0a"), "\\\\x0a");
  EXPECT_EQ(escape_name("\xc2\x9b"), "\\xc2\\x9b");           // A C1 control.
  EXPECT_EQ(escape_name("\xc0\xaf"), "\\xc0\\xaf");           // Overlong.
  EXPECT_EQ(escape_name("\xed\xa0\x80"), "\\xed\\xa0\\x80");  // A surrogate.
  EXPECT_EQ(escape_name("cut \xe2\x82"), "cut \\xe2\\x82");
}

TEST(Units, RoundIntoTheNextUnit) {
  EXPECT_EQ(format_ns(999), "999ns");
  EXPECT_EQ(format_ns(4'640), "4.6us");
  EXPECT_EQ(format_ns(9'960), "10us");
  EXPECT_EQ(format_ns(999'600), "1.0ms");
  EXPECT_EQ(format_count(1'234'567, "call"), "1,234,567 calls");
  EXPECT_EQ(format_utc(1'767'323'045'678), "2026-01-02T03:04:05.678Z");
}

TEST(Units, OnlyNoneAndAllAreRoundShares) {
  EXPECT_EQ(format_share(0), "0%");
  EXPECT_EQ(format_share(1e-6), "<0.1%");
  EXPECT_EQ(format_share(0.997), "99.7%");
  EXPECT_EQ(format_share(0.99999), ">99.9%");
  EXPECT_EQ(format_share(1), "100%");
}

}  // namespace
}  // namespace readlat
