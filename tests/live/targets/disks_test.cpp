#include <gmock/gmock.h>

#include "support/environment.h"
#include "support/tally.h"

namespace readlat::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

void shell(const std::string& script) {
  const auto result = run_shell("set -e; " + script);
  ASSERT_EQ(result.status, 0) << result;
}

TEST(Disks, OneThatIsNotThereIsAUsageError) {
  expect_refusal(run_readlat(words("--device absent0 -- true")), 2, {"no disk 'absent0'"});
}

TEST(DisksGuest, APartitionHasOnlyItsOwnRequests) {
  // The file system on the whole disk is not disturbed by reads.
  shell("addpart /dev/vda 1 2048 2048; ln -s /dev/vda /run/link-to-disk");
  const auto reads =
      files("/dev", "direct=vda pread=3 offset=2097152 pread=5 direct=vda1 offset=0 pread=7");
  EXPECT_THAT(trace_details(words("--device vda1 --by device,op"), reads).tally(),
              testing::ElementsAre("disk|vda|read: 7, 28672"));
  EXPECT_THAT(trace_details(words("--disk --device /run/link-to-disk --by op"), reads).tally(),
              testing::ElementsAre("disk|read: 15, 61440"));
  shell("delpart /dev/vda 1; rm /run/link-to-disk");
}

/// The milliseconds that reads of the slow disk have taken, by the kernel's count.
double slow_disk_read_ms() {
  return std::stod(run_shell("awk '{print $4}' /sys/block/vdb/stat").out);
}

TEST(DisksGuest, TheQueueAndTheDiskAddUpToTheKernelsTime) {
  // The disk takes 4 requests at a time, so the rest of fio's 16 wait in the scheduler.
  const std::string in_queue = "cd /sys/block/vdb/queue; ";
  const auto depth = run_shell(in_queue + "echo none >scheduler; cat nr_requests").out;
  shell(in_queue + "echo 4 >nr_requests; echo mq-deadline >scheduler");
  const double before_ms = slow_disk_read_ms();
  const auto result =
      trace(words("--queued --device vdb --by op,comm"),
            words("fio --thread --name=job --filename=/dev/vdb --readonly --direct=1 --minimal "
                  "--ioengine=libaio --iodepth=16 --rw=read:12k --number_ios=80 --disk_util=0"));
  const double kernel_ms = slow_disk_read_ms() - before_ms;
  shell(in_queue + "echo none >scheduler; echo " + std::to_string(std::stoi(depth)) +
        " >nr_requests");
  const Key key{{"op", "read"}, {"comm", "fio"}};
  const Row& queue = result.total.row("disk_queue", key);
  const Row& disk = result.total.row("disk", key);
  EXPECT_EQ(queue.count, 80U);
  EXPECT_EQ(disk.count, 80U);
  const double queue_ms = static_cast<double>(queue.sum_ns) / kMillisecond;
  const double disk_ms = static_cast<double>(disk.sum_ns) / kMillisecond;
  EXPECT_GT(queue_ms, kernel_ms / 4);
  EXPECT_NEAR(queue_ms + disk_ms, kernel_ms, kernel_ms / 8);
}

TEST(DisksGuest, TheQueueIsTimedWithoutTheKernelsStatistics) {
  shell("echo 0 >/sys/block/vda/queue/iostats");
  // With these options, the programs take the most stack.
  const auto result = trace(words("--queued --by op,size --slowest 1 --syscall fsync --explain"),
                            files("/dev", "direct=vda pread=5"));
  shell("echo 1 >/sys/block/vda/queue/iostats");
  const Row& queue = result.total.row("disk_queue", {{"op", "read"}});
  EXPECT_EQ(queue.count, 5U);
  EXPECT_LT(static_cast<double>(queue.sum_ns), result.total.seconds * 1000 * kMillisecond);
}

/// Its number depends on which of its controllers is found first.
std::string nvme_disk() {
  return run_shell("lsblk -do NAME | grep nvme | tr -d '\\n'").out;
}

TEST(DisksGuest, AMultipathDiskHasTheNameThatLsblkShows) {
  shell("test $(ls -d /sys/block/nvme?c?n1 | wc -l) = 2");
  const auto disk = nvme_disk();
  const auto reads = files("/dev", "direct=" + disk + " pread=6 direct=vda pread=2");
  EXPECT_THAT(trace_details(words("--disk --by device"), reads).tally(),
              testing::UnorderedElementsAre("disk|" + disk + ": 6, 24576", "disk|vda: 2, 8192"));
  EXPECT_THAT(trace_details(words("--by op --device " + disk), reads).tally(),
              testing::ElementsAre("disk|read: 6, 24576"));
}

TEST(DisksGuest, EncryptedWritesAreReported) {
  const auto disk = nvme_disk();
  const std::string dmsetup = "DM_DISABLE_UDEV=1 /sbin/dmsetup ";
  shell(dmsetup + "create vault --table '0 2048 crypt aes-ecb " + std::string(32, 'a') +
        " 0 /dev/" + disk + " 0'");
  expect_refusal(run_readlat(words("--device vault -- true")), 2, {disk});
  const auto result = trace({"--device", disk}, files("/dev", "direct=dm-0 pwrite=5"));
  EXPECT_EQ(result.total.count("disk"), 0U);
  EXPECT_THAT(result.err, HasSubstr("kernel workers submitted 5 disk requests"));
  shell(dmsetup + "remove vault");
}

TEST(DisksGuest, ThrottledRequestsKeepTheirCgroupOrAreReported) {
  shell(R"(cd /sys/fs/cgroup; echo +io >cgroup.subtree_control; mkdir throttled
           echo $(cat /sys/block/vda/dev) riops=10 >throttled/io.max)");
  const auto reads = files("/sys/fs/cgroup", "direct=/dev/vda cgroup=throttled read=12");
  EXPECT_THAT(trace_details(words("--disk --cgroup /throttled --by cgroup,op -a"), reads).tally(),
              Contains("disk|/throttled|read: 12, 49152"));

  const auto by_task = trace(words("--disk"), reads);
  EXPECT_THAT(by_task.err, HasSubstr("kernel workers submitted"));
  const std::string field = R"("worker_requests":)";
  const auto by_workers = std::stoull(by_task.out.substr(by_task.out.rfind(field) + field.size()));
  EXPECT_LT(by_task.total.count("disk"), 12U);
  // The journal's thread may have added some.
  EXPECT_GE(by_task.total.count("disk") + by_workers, 12U);
  shell("cd /sys/fs/cgroup; rmdir throttled; echo -io >cgroup.subtree_control");
}

}  // namespace
}  // namespace readlat::test
