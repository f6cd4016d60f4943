#include <gmock/gmock.h>

#include <filesystem>

#include "support/environment.h"
#include "support/tally.h"

namespace readlat::test {
namespace {

TEST(Names, ASystemCallHasMany) {
  const TempDir folder;
  for (const char* options :
       {"--syscall sendfile64", "--syscall __NR_sendfile", "--func sys_enter_sendfile64",
        "--func t:syscalls:sys_enter_sendfile64", "--func kprobe:sys_sendfile",
        "--span syscalls:sys_enter_sendfile64,syscalls:sys_exit_sendfile64"}) {
    const auto result =
        trace(words(options), files(folder.path(), "open=to open=from length=4096 sendfile=7"));
    EXPECT_EQ(result.total.ledger.recorded, 7U) << options << result;
  }
  EXPECT_EQ(run_readlat(words("list syscalls sys_enter_newuname")).out, "uname\n");
}

TEST(Names, AProgramMayBeCalledAsAPrefixIs) {
  const TempDir folder;
  for (const std::string name : {"f", "t", "vmlinux"}) {
    std::filesystem::copy_file(workload("files"), folder / name);
    const auto result = trace({"--func", name + ":require"}, {folder / name, "size=1"});
    EXPECT_EQ(result.total.row(name + ":require").backend, "uprobe");
    EXPECT_GT(result.total.ledger.recorded, 0U);
  }
}

TEST(Names, RefusalsSayWhatIsMissing) {
  const auto refuse = [](const std::string& name, int status, const Argv& words) {
    expect_refusal(run_readlat({"--func", name, "--", "true"}), status, words);
  };
  refuse("absent:read", 1, {"'absent'", "kernel module", "loaded"});
  refuse("kprobe:absent:read", 1, {"module 'absent' is not loaded"});
  refuse("read [absent]", 1, {"module 'absent' is not loaded"});
  refuse("t:sched:sched_switch", 2, {"--span"});
}

TEST(Names, AFunctionOfALibraryIsSuggestedAsItWorks) {
  const Argv command{"--", "sh", "-c", ":"};
  expect_refusal(run_readlat(words("--func malloc") + command), 1, {"use --func libc:malloc."});
  EXPECT_GT(trace(words("--func libc:malloc"), words("sh -c :")).total.count("libc:malloc"), 0U);
}

TEST(NamesGuest, AFunctionCanBeNamedWithItsModule) {
  const auto result = trace(
      words("--func ext4:ext4_file_write_iter --func fentry:vmlinux:vfs_write --func "
            "kr:ext4:ext4_sync_file --func __x64_sys_sendfile") +
          Argv{"--func", "ext4_file_write_iter [ext4]"},
      files("/run/disk", "open=names-to write=20 fsync=2 open=names-from length=4096 sendfile=3"));
  EXPECT_GE(result.total.count("ext4_file_write_iter"), 20U) << result;
  EXPECT_GE(result.total.count("vfs_write"), 20U);
  EXPECT_EQ(result.total.count("ext4_sync_file"), 2U);
  EXPECT_EQ(result.total.count("__x64_sys_sendfile64"), 3U);
  EXPECT_EQ(run_readlat({"list", "funcs", "ext4:ext4_file_w*"}).out, "ext4_file_write_iter\n");
  expect_refusal(run_readlat(words("--func ext4:vfs_read -- true")), 1, {"--func vfs_read"});
}

TEST(NewRingOperationsGuest, AreAmongReadsAndWrites) {
  const auto result = trace_details(
      words("--reads --writes --by file --file ring"),
      files("/run/disk",
            "open=ring size=100 ring_writev_fixed=2 ring_readv_fixed=3 ring_multishot=1"));
  EXPECT_THAT(
      result.tally("/run/disk"),
      testing::UnorderedElementsAre("io_uring_write|ring: 2, 200", "io_uring_read|ring: 3, 300",
                                    "io_uring_read_multishot|ring: 1"));
}

}  // namespace
}  // namespace readlat::test
