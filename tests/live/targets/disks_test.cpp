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
