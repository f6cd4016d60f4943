// --reads and --writes. Faults need a kernel probe, so only a guest is sure to time them.
#include "lines.h"

namespace readlat::test {
namespace {

/// Every system call that moves data, each a different number of times.
constexpr const char* kSystemCalls =
    "size=10 open=to open=from length=8192 read=1 pread=2 readv=3 preadv=4 preadv2=5 write=6 "
    "pwrite=7 writev=8 pwritev=9 pwritev2=10 sendfile=11 copy_file_range=12 fsync=1 fdatasync=2 "
    "sync_file_range=3 pipe swap open=from splice=13 ";
constexpr const char* kRing = "ring_read=14 ring_write=15 ring_fsync=2 ring_nop=3 ";

Lines reads() {
  return {"read|from: 1, 10",     "pread64|from: 2, 20",          "readv|from: 3, 30",
          "preadv|from: 4, 40",   "preadv2|from: 5, 50",          "sendfile|from: 11, 110",
          "splice|from: 13, 130", "copy_file_range|from: 12, 120"};
}

/// Without the copies.
Lines writes() {
  return {"write|from: 6, 60",   "pwrite64|from: 7, 70",   "writev|from: 8, 80",
          "pwritev|from: 9, 90", "pwritev2|from: 10, 100", "fsync|from: 1",
          "fdatasync|from: 2",   "sync_file_range|from: 3"};
}

Lines copies_by_destination() {
  return {"sendfile|to: 11, 110", "copy_file_range|to: 12, 120", "splice|(pipe): 13, 130"};
}

Lines ring_writes() {
  return {"io_uring_write|from: 15, 150", "io_uring_fsync|from: 2"};
}

class Transfers : public InFolder {
 protected:
  /// Less the faults of the workload on its own code, where those are timed.
  Lines rows_of(const Details& run) const {
    Lines lines = run.tally(folder.path());
    std::erase_if(lines, [](const auto& line) { return line.starts_with("mmap_fault|/"); });
    EXPECT_EQ(run.total.ledger.entered, run.total.ledger.recorded);
    return lines;
  }

  void expect_paths(const Details& run, const Lines& expected) const {
    EXPECT_THAT(rows_of(run), testing::UnorderedElementsAreArray(expected)) << run.err;
  }
};

TEST_F(Transfers, ReadsHaveARowForEachPath) {
  expect_paths(play("--reads --by file", std::string(kSystemCalls) + kRing),
               reads() + Lines{"io_uring_read|from: 14, 140"});
}

TEST_F(Transfers, WritesBillACopyToItsDestination) {
  expect_paths(play("--writes --by file", std::string(kSystemCalls) + kRing + "msync=2"),
               writes() + copies_by_destination() + ring_writes() + Lines{"msync|null: 2"});
}

TEST_F(Transfers, TogetherTheyCountACopyOnce) {
  expect_paths(play("--reads --writes --syscall read --by file --file from",
                    std::string(kSystemCalls) + kRing),
               reads() + writes() + ring_writes() + Lines{"io_uring_read|from: 14, 140"});
}

TEST_F(Transfers, RingRequestsAreFilteredAndSized) {
  expect_paths(play("--reads --by size --file wanted",
                    "open=wanted length=4096 ring_read=2 size=100 ring_read=3 open=other "
                    "length=100 ring_read=4"),
               {"io_uring_read|[4K, 8K): 2, 8192", "io_uring_read|[64, 128): 3, 300"});
}

// TransfersGuest times these faults.
TEST_F(Transfers, APathThatCannotBeTimedIsNamed) {
  if (kernel_can_probe_functions()) GTEST_SKIP() << "this kernel can time every path";
  const auto run = play("--reads --file mapped", "open=mapped write=1 map_read=3");
  EXPECT_FALSE(run.backends.contains("mmap_fault"));
  EXPECT_THAT(run.err, testing::HasSubstr("cannot time faults on mapped files"));
  expect_refusal(run_readlat(words("--reads --strict -- true")), 1, {"mapped files", "--strict"});
}

class TransfersGuest : public Transfers {
 protected:
  static bool times_rings() { return guest_series() != "5.10"; }

  /// Faults on the disk sleep, and the kernel takes those in two rounds.
  Details play_all(const std::string& options) const {
    return play(options + " --by file",
                std::string(kSystemCalls) + kRing +
                    "open=cached write=1 map_read=3 map_private_write=4 map_write=5 "
                    "open=buffer length=4096 pread_into_map=6 "
                    "open=/run/disk/evicted size=4096 pwrite=1 evict map_read=1 evict map_read=1 "
                    "evict map_write=1");
  }
};

TEST_F(TransfersGuest, Reads) {
  const auto run = play_all("--reads");
  Lines expected = reads() + Lines{"mmap_fault|cached: 7"} + Lines{"pread64|cached: 6, 60"};
  if (times_rings()) expected = expected + Lines{"io_uring_read|from: 14, 140"};
  expect_paths(run, expected);
  EXPECT_EQ(run.total.row("mmap_fault", {{"file", "/run/disk/evicted"}}).count, 2u);
  EXPECT_EQ(run.err.find("cannot time io_uring") == std::string::npos, times_rings()) << run.err;
}

TEST_F(TransfersGuest, Writes) {
  const auto run = play_all("--writes");
  // The faults of pread() on its buffer write to that file, and no read is timed here.
  Lines expected = writes() + copies_by_destination() +
                   Lines{"write|cached: 1, 10", "mmap_fault|cached: 5", "mmap_fault|buffer: 6",
                         "pwrite64|/run/disk/evicted: 1, 4096", "fdatasync|/run/disk/evicted: 3"};
  expect_paths(run, times_rings() ? expected + ring_writes() : expected);
  EXPECT_EQ(run.total.row("mmap_fault", {{"file", "/run/disk/evicted"}}).count, 1u);
}

TEST_F(Transfers, AFileFilterNamesNoPathAsLeftOut) {
  const auto run = play("--syscall read --reads --filetype reg", "open=from length=4096 read=1");
  EXPECT_THAT(run.err, testing::Not(testing::HasSubstr("leaves out")));
}

}  // namespace
}  // namespace readlat::test
