#include <gmock/gmock.h>

#include <sstream>

#include "base/file.h"
#include "base/strings.h"
#include "support/environment.h"
#include "support/tally.h"

namespace readlat::test {
namespace {

using testing::HasSubstr;

/// From strace -c -U name,calls.
Counts strace_counts(const std::string& summary) {
  Counts counts;
  for (const auto line : split(summary, '\n')) {
    std::istringstream fields{std::string(line)};
    std::string name;
    uint64_t calls = 0;
    if (fields >> name >> calls && name != "total" && name[0] != '-') counts[name] = calls;
  }
  return counts;
}

TEST(SyscallFamily, AllOfTarsCallsEqualStraces) {
  const TempDir folder;
  const Argv tar{"/usr/bin/tar", "--numeric-owner", "-cf", folder / "out.tar",
                 source_path("tests")};
  const Result traced =
      run(Argv{"strace", "-fc", "-U", "name,calls", "-o", folder / "counts"} + tar);
  ASSERT_EQ(traced.status, 0) << traced;
  Counts expected = strace_counts(read_file(folder / "counts"));
  ASSERT_GT(expected["read"], 100u);

  const auto result = trace({"--syscall", "*"}, tar);
  Counts counts;
  for (const auto& row : result.total.rows) counts[row.target] = row.count;
  EXPECT_EQ(counts, expected);
}

TEST(SyscallFamily, ARegularExpressionChoosesAndTheTableIsRanked) {
  const Result result =
      run_readlat(words("-r --syscall ^p?read(64)?$ --") +
                  files("/", "look=/dev/zero size=1 pread=30 readv=5 pipe idle_read=300"));
  EXPECT_THAT(result.out, testing::ContainsRegex("\nread +1 [^\n]*\npread64 +30 [^\n]*\n\n"))
      << result;
  expect_refusal(run_readlat(words("-r --syscall read( -- true")), 2, {"read("});
}

/// A read goes through ksys_read and then vfs_read.
void expect_nested_reads(const Details& run) {
  EXPECT_EQ(run.total.count("ksys_read"), 101u) << run.err;
  EXPECT_EQ(run.total.count("vfs_read"), 101u);
  EXPECT_EQ(run.number("self_ns", "ksys_read"),
            run.number("sum_ns", "ksys_read") - run.number("sum_ns", "vfs_read"));
  EXPECT_GE(run.total.row("vfs_read").sum_ns, 100 * kMillisecond);
}

Argv reads_and_writes() {
  return files("/", "open=/dev/zero size=1 read=100 pwrite=7 pipe idle_read=300");
}

TEST(FamilyGuest, HasSelfTimeAndNamesWhatItLeavesOut) {
  // Unanchored, the first two match __pfx_ symbols too. The last is the kernel's breakpoint
  // handler.
  const auto run =
      trace_details({"-r", "--func", R"(ksys_read$|vfs_read$|\.cold$|^_raw_spin_lock$|^exc_int3$)"},
                    reads_and_writes());
  expect_nested_reads(run);
  EXPECT_THAT(run.backends,
              testing::ElementsAre(testing::Key("ksys_read"), testing::Key("vfs_read")));
  EXPECT_THAT(run.err, HasSubstr("unsafe to probe: _raw_spin_lock"));
  EXPECT_THAT(run.err, testing::ContainsRegex("left out[^\n]*exc_int3"));
}

// generic_write_end has seven, which fentry takes only from 6.12 on. The latest guest is
// preemptible, and takes no fentry at all.
TEST(FamilyGuest, KeepsAFunctionWithManyArguments) {
  const auto run = trace_details({"-r", "--func", "^(ksys_read|vfs_read|generic_write_end)$"},
                                 reads_and_writes());
  expect_nested_reads(run);
  EXPECT_EQ(run.backends.at("generic_write_end"), guest_series() == "6.12" ? "fentry" : "kprobe");
  EXPECT_EQ(run.backends.at("vfs_read"), guest_series() == "latest" ? "kprobe" : "fentry");
}

TEST(FamilyGuest, ALargeOneCountsExactly) {
  const auto run = trace_details({"-r", "--func",
                                  "^(ksys_read|vfs_(read|write|[a-z]*link|[a-z]*dir|mknod|rename|["
                                  "a-z]*xattr|fsync|fallocate|truncate))$"},
                                 reads_and_writes());
  ASSERT_GT(run.backends.size(), 16u);
  const bool multi = guest_series() == "6.12" || guest_series() == "latest";
  EXPECT_EQ(run.backends.at("vfs_read"), multi ? "kprobe" : "fentry");
  expect_nested_reads(run);
  EXPECT_EQ(run.total.count("vfs_write"), 8u);
  EXPECT_EQ(run.total.ledger.all_lost(), 0u);
}

// ftrace knows only one of the two functions named mmio_read.
TEST(SharedLinkGuest, LeavesOutACopyThatItCannotTake) {
  const auto run =
      trace_details({"-r", "--func", "^vfs_|^ksys_read$|^mmio_read$"}, reads_and_writes());
  expect_nested_reads(run);
  EXPECT_THAT(run.backends, testing::Each(testing::Pair(testing::_, "kprobe")));
  EXPECT_THAT(run.err, HasSubstr("a copy of mmio_read cannot be probed"));
}

TEST(FamilyLimitGuest, TooManyAreRefusedWithTheirNumber) {
  const Result result = run_readlat(words("--func * -- true"));
  expect_refusal(result, 2, {"the limit is 2,000"});
  EXPECT_THAT(result.err, testing::ContainsRegex("matches [0-9]+,[0-9]{3} functions"));
}

}  // namespace
}  // namespace readlat::test
