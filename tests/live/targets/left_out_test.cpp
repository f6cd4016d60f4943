// --not-syscall
#include <gmock/gmock.h>

#include "support/environment.h"
#include "support/tally.h"

namespace readlat::test {
namespace {

Trace trace_three_reads(const std::string& options) {
  return trace(words(options), files("/dev", "open=zero read=3 pread=2"));
}

TEST(NotSyscall, LeavesCallsOutOfWhateverChoseThem) {
  for (const auto* options : {"--syscall *read* --not-syscall pread", "--reads --not-syscall p*",
                              "-r --not-syscall ^pread", "--not-syscall futex,__NR_pread64"}) {
    const auto result = trace_three_reads(options);
    EXPECT_EQ(result.total.count("read"), 3U) << options;
    EXPECT_EQ(result.total.count("pread64"), 0U) << options;
    EXPECT_THAT(result.err, testing::Not(testing::HasSubstr("no effect"))) << options;
  }
}

TEST(NotSyscall, SaysWhenItHasNoEffect) {
  const auto result = trace_three_reads("--syscall pread64 --not-syscall futex");
  EXPECT_EQ(result.total.count("pread64"), 2U);
  EXPECT_THAT(result.err, testing::HasSubstr("--not-syscall futex has no effect"));
}

TEST(NotSyscall, RefusesUnknownNamesAndLeavingNothing) {
  expect_refusal(run_readlat(words("--not-syscall futx -- true")), 2, {"Did you mean futex?"});
  for (const auto* options : {"--syscall read --not-syscall read", "--writes --not-syscall *"})
    expect_refusal(run_readlat(words(options) + words("-- true")), 2, {"every system call"});
}

}  // namespace
}  // namespace readlat::test
