// The names of system calls, kernel functions and disks.
#include <gmock/gmock.h>
#include <sys/syscall.h>

#include <filesystem>

#include "fake_kernel.h"
#include "support/environment.h"
#include "trace/names/disks.h"
#include "trace/names/kernel_functions.h"
#include "trace/names/kernel_modules.h"
#include "trace/names/syscall_names.h"
#include "unit/saved/made_runs.h"

namespace readlat::trace {
namespace {

using test::refusal;
using testing::ElementsAre;
using testing::HasSubstr;

Plan planned(const std::vector<std::string>& words) {
  FakeKernel facts;
  return make_plan({.syscalls = words}, facts);
}

/// -1 for a probe that 64-bit programs cannot reach.
std::vector<long> native_numbers(const Plan& plan) {
  std::vector<long> numbers;
  for (const auto& probe : plan.syscalls) {
    const auto number = probe.numbers[ABI_NATIVE];
    numbers.push_back(number ? long{*number} : -1);
  }
  return numbers;
}

TEST(SyscallNames, EverySpellingReachesTheCall) {
  const std::map<long, std::vector<std::string>> spellings{
      {SYS_read,
       {"sys_read", "SYS_read", "__NR_read", "__x64_sys_read", "__arm64_sys_read", "read(2)",
        "sys_enter_read", "sys_exit_read", "syscalls:sys_enter_read", "syscalls/sys_enter_read",
        "t:syscalls:sys_enter_read", "kprobe:__x64_sys_read"}},
      {SYS_exit, {"sys_exit", "sys_enter_exit"}},
      {SYS_exit_group, {"sys_exit_group", "sys_exit_exit_group", "_exit"}},
      {SYS_fstat, {"newfstat", "sys_enter_newfstat", "fstat64"}},
      {SYS_newfstatat, {"fstatat", "fstatat64"}},
      {SYS_uname, {"newuname"}},
      {SYS_sendfile, {"sendfile64", "sys_enter_sendfile64"}},
      {SYS_umount2, {"umount"}},
      {SYS_pread64, {"pread"}},
      {SYS_fadvise64, {"fadvise64_64", "posix_fadvise"}},
      {SYS_futex, {"futex_time64"}},
      {SYS_getuid, {"getuid32"}},
      {SYS_rt_sigaction, {"sigaction"}},
      {SYS_wait4, {"waitpid"}}};
  for (const auto& [number, words] : spellings) {
    for (const auto& word : words)
      EXPECT_THAT(native_numbers(planned({word})), ElementsAre(number)) << word;
  }
  EXPECT_THAT(native_numbers(planned({"sys_enter_pwritev*"})),
              ElementsAre(SYS_pwritev, SYS_pwritev2));
  EXPECT_THAT(refusal([] { planned({"sys_enter_raed"}); }), HasSubstr("Did you mean read"));
}

TEST(SyscallNames, NoneIsSilentForBeing32Bit) {
  for (const auto& [name, numbers] : syscall_table()) {
    if (numbers[ABI_NATIVE]) continue;
    const auto plan = planned({name});
    EXPECT_EQ(plan.syscalls.at(0).numbers[ABI_COMPAT], numbers[ABI_COMPAT]);
    EXPECT_THAT(plan.notices, ElementsAre(HasSubstr(name)));
  }
}

TEST(SyscallNames, TwoNamesNeverShareANumber) {
  auto later = planned({"sendfile64"});
  add_syscall(later, {.name = "sendfile"}, syscall_table().at("sendfile"), false);
  for (const auto& plan : {planned({"sendfile64", "sendfile"}), later}) {
    EXPECT_EQ(std::ranges::count(native_numbers(plan), SYS_sendfile), 1);
    EXPECT_EQ(plan.syscalls.back().numbers[ABI_NATIVE], SYS_sendfile);
    EXPECT_THAT(plan.notices, testing::Each(HasSubstr("32-bit programs only")));
  }
}

TEST(SyscallNames, LeadToTheFunctionThatIsReallyEntered) {
  const std::string entry(kNativeEntry);
  EXPECT_EQ(entry_function("sys_read"), entry + "read");
  EXPECT_EQ(entry_function(entry + "fstat"), entry + "newfstat");
  EXPECT_EQ(entry_function(entry + "sendfile"), entry + "sendfile64");
  EXPECT_EQ(entry_function(entry + "umount"), entry + "umount");
  EXPECT_FALSE(entry_function("sys_imageblit"));
}

TEST(SyscallNames, SayWhatLibrariesCallInstead) {
  EXPECT_THAT(calls_used_instead("open"), ElementsAre("openat"));
  EXPECT_THAT(calls_used_instead("fork"), ElementsAre("clone", "clone3"));
  EXPECT_THAT(calls_used_instead("read"), ElementsAre());
  EXPECT_TRUE(is_served_by_vdso("clock_gettime"));
  EXPECT_FALSE(is_served_by_vdso("getppid"));
}

std::vector<std::string> bodies(const std::string& text) {
  static const symbols::KernelSymbols table(
      "1000 t twin\n1010 T ext4_sync\n1020 t lto.llvm.123\n1030 t lto.lto_priv.0\n"
      "1040 t lto.cfi_jt\n1050 t lto$4f2a\n1060 t lto.llvm.123.cold\n"
      "2000 t twin\t[dm_made]\n2010 t own\t[dm_made]\n");
  const auto name = KernelName::parse(text);
  std::vector<std::string> found;
  for (const auto& function :
       find_kernel_functions(table, Pattern(name.function, false), find_module(table, name))) {
    for (const auto& body : function.bodies)
      found.push_back(function.label + ' ' + std::to_string(body.address >> 4U));
  }
  return found;
}

TEST(KernelNames, ChooseAModule) {
  EXPECT_THAT(bodies("twin"), ElementsAre("twin 256", "twin 512"));
  EXPECT_THAT(bodies("twin [vmlinux]"), ElementsAre("vmlinux:twin 256"));
  EXPECT_THAT(bodies("*\t[dm-made]"), ElementsAre("own 513", "dm_made:twin 512"));
  EXPECT_THAT(bodies("twi[n]"), ElementsAre("twin 256", "twin 512"));
  EXPECT_THAT(bodies("ext4_sync [ext4]"), ElementsAre("ext4_sync 257"));
  EXPECT_THAT(refusal([] { bodies("twin [absent]"); }), HasSubstr("'absent' is not loaded"));
}

TEST(KernelNames, TakeClangsSuffixesToo) {
  EXPECT_THAT(bodies("lto"), ElementsAre("lto 258", "lto 259", "lto 261"));
  EXPECT_TRUE(keeps_signature("lto.llvm.123"));
  EXPECT_FALSE(keeps_signature("lto.isra.0.lto_priv.0"));
}

class DiskNames : public testing::Test {
 protected:
  DiskNames() {
    device("sda", "8:0", {"mq/0"});
    device("sda/sda2", "8:2", {"partition", "start"});
    device("nvme1n2", "259:1", {});
    device("md0", "9:0", {"slaves/sda2", "slaves/nvme1n2"});
    device("dm-0", "253:0", {"slaves/md0"});
    device("dm-1", "253:1", {"mq/0"});
    device("zram0", "252:0", {});
    sysfs_.write("devices/dm-0/dm/name", "vg-root\n");
    sysfs_.write("devices/dm-1/dm/name", "mpatha\n");
  }

  void device(const std::string& path, const std::string& number,
              const std::vector<std::string>& files) {
    namespace fs = std::filesystem;
    const auto folder = "devices/" + path + "/";
    sysfs_.write(folder + "dev", number + "\n");
    sysfs_.write(folder + "size", "1000\n");
    for (const auto& file : files) sysfs_.write(folder + file, "2048\n");
    for (const fs::path link : {sysfs_ / "dev/block/" + number,
                                sysfs_ / "class/block/" + fs::path(path).filename().string()}) {
      fs::create_directories(link.parent_path());
      fs::create_directory_symlink(sysfs_ / "devices/" + path, link);
    }
  }

  disk_range range(const std::string& name) const { return disks_.ranges({name}).at(0); }

  test::TempDir sysfs_;
  Disks disks_{sysfs_.path()};
};

TEST_F(DiskNames, AreThoseOfLsblk) {
  EXPECT_EQ(disks_.name(range("sda").disk), "sda");
  EXPECT_EQ(disks_.name(range("8:0").disk), "sda");
  EXPECT_EQ(disks_.name(range("/dev/mapper/mpatha").disk), "mpatha");
  EXPECT_EQ(range("nvme1n2").disk, nvme_disk("nvme1c13n2"));
  EXPECT_EQ(disks_.name(nvme_disk("nvme10c3n21")), "nvme10n21");
}

TEST_F(DiskNames, APartitionIsARangeOfItsDisk) {
  EXPECT_THAT(range("sda2"), testing::FieldsAre(range("sda").disk, 2048, 3048));
}

TEST_F(DiskNames, OthersAreRefusedWithWhatToGive) {
  EXPECT_THAT(refusal([&] { range("vg-root"); }), HasSubstr("--device nvme1n2,sda2."));
  EXPECT_THAT(refusal([&] { range("zram0"); }), HasSubstr("--reads"));
  EXPECT_THAT(refusal([&] { range("sdz"); }), HasSubstr("mpatha, nvme1n2 and sda"));
}

}  // namespace
}  // namespace readlat::trace
