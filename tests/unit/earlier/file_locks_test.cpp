#include "trace/read/file_locks.h"

#include <gtest/gtest.h>
#include <sys/sysmacros.h>

namespace readlat::trace {
namespace {

constexpr std::string_view kLocks = R"(1: POSIX  ADVISORY  WRITE 10 fe:1a:500 0 9
1: -> POSIX  ADVISORY  WRITE 11 fe:1a:500 0 0
1:  -> POSIX  ADVISORY  WRITE 12 fe:1a:500 0 0
2: POSIX  ADVISORY  WRITE 20 fe:1a:500 10 EOF
2: -> POSIX  ADVISORY  READ 21 fe:1a:500 10 10
2: -> OFDLCK ADVISORY  WRITE -1 fe:1a:500 12 12
3: FLOCK  ADVISORY  READ 30 fe:1a:500 0 EOF
4: FLOCK  ADVISORY  READ 31 fe:1a:500 0 EOF
4: -> FLOCK  ADVISORY  WRITE 32 fe:1a:500 0 EOF
5: LEASE  BREAKING  READ 40 fe:1a:600 0 EOF
5: -> LEASE  BREAKER   WRITE 41 <none>:0 0 EOF
6: OFDLCK ADVISORY  WRITE -1 00:2b:500 7 7
7: POSIX  ADVISORY  READ 50 00:2b:700 0 EOF
8: POSIX  ADVISORY  READ 51 00:2b:700 0 EOF
)";

using enum FileLock::Kind;

/// The number of the lock that is in the way, or 0.
uint64_t blocker_of(FileLock::Kind kind, pid_t pid, LockedFile file = {makedev(0xfe, 0x1a), 500}) {
  const auto blocker =
      find_blocker(parse_file_locks(kLocks), {.kind = kind, .pid = pid, .file = file});
  return blocker ? blocker->number : 0;
}

TEST(FileLocks, AreReadFromADescriptorsFile) {
  const auto locks = parse_file_locks(
      "pos:\t0\nflags:\t0100002\nmnt_id:\t25\nlock:\t1: OFDLCK ADVISORY  WRITE -1 103:02:77 5 "
      "EOF\n");
  ASSERT_EQ(locks.size(), 1U);
  EXPECT_EQ(locks[0].kind, kOfOpenFile);
  EXPECT_EQ(locks[0].pid, 0);
  EXPECT_EQ(locks[0].file, (LockedFile{makedev(0x103, 2), 77}));
  EXPECT_EQ(locks[0].first_byte, 5U);
}

TEST(FileLocks, LeaveOutLeasesAndEveryLineThatIsCutShort) {
  EXPECT_EQ(parse_file_locks(kLocks).size(), 12U);
  const auto line = kLocks.substr(0, kLocks.find('\n'));
  for (size_t size = 0; size < line.size(); ++size)
    EXPECT_TRUE(parse_file_locks(line.substr(0, size)).empty()) << size;
}

TEST(FileLocks, AWaiterIsBlockedByTheHeadOfItsQueue) {
  EXPECT_EQ(blocker_of(kOfProcess, 11), 1U);
  EXPECT_EQ(blocker_of(kOfProcess, 12), 1U);
  EXPECT_EQ(blocker_of(kOfProcess, 21), 2U);
  EXPECT_EQ(blocker_of(kOfOpenFile, 99), 2U);
  EXPECT_EQ(blocker_of(kFlock, 32), 4U);
}

TEST(FileLocks, AWaiterThatIsNotListedGoesByTheFileUnlessThatIsInDoubt) {
  EXPECT_EQ(blocker_of(kFlock, 99), 3U);
  EXPECT_EQ(blocker_of(kOfProcess, 99, {makedev(0, 0x2b), 500}), 6U);
  EXPECT_EQ(blocker_of(kFlock, 99, {makedev(0, 0x2b), 500}), 0U);
  EXPECT_EQ(blocker_of(kOfProcess, 99), 0U);
  // Its own shared lock is not in the way of an exclusive one.
  EXPECT_EQ(blocker_of(kOfProcess, 50, {makedev(0, 0x2b), 700}), 8U);
}

}  // namespace
}  // namespace readlat::trace
