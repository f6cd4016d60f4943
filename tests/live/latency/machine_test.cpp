// Machines that lack something, or forbid it.
#include "base/file.h"
#include "ways.h"

namespace readlat::test {
namespace {

/// Runs `command` where these folders are empty, in a mount namespace of its own.
Result run_without(const std::string& folders, const Argv& command) {
  const std::string script =
      "for f in " + folders + R"(; do [ ! -d $f ] || mount -t tmpfs none $f; done; exec "$@")";
  return run(Argv{"unshare", "--mount", "sh", "-ec", script, "sh"} + command);
}

void expect_btf_from_a_file(const Argv& options, const std::string& target) {
  // libbpf would also look for a kernel image in the last three.
  const std::string sources = "/sys/kernel/btf /boot /usr/lib/modules /usr/lib/debug";
  expect_refusal(run_without(sources, trace_command(options, calls("read=5"))), 1,
                 {"CONFIG_DEBUG_INFO_BTF", "--btf"});

  const TempDir dir;
  const std::string file = dir.write("vmlinux.btf", read_file("/sys/kernel/btf/vmlinux"));
  const Argv command = trace_command(options + Argv{"--btf", file}, calls("read=5"));
  EXPECT_EQ(parse_trace(run_without(sources, command)).total.count(target), 5u);
}

TEST(Machine, WithoutBtf) {
  expect_btf_from_a_file(by_syscall().options, "read");
}

TEST(MachineGuest, WithoutBtf) {
  expect_btf_from_a_file({"--func", "vfs_read"}, "vfs_read");
}

TEST(MachineGuest, WithoutTracefs) {
  const Argv command = trace_command(by_backend("kprobe").options, calls("read=5"));
  const auto result = parse_trace(run_without("/sys/kernel/tracing /sys/kernel/debug", command));
  EXPECT_EQ(result.total.count("read"), 5u);
  EXPECT_EQ(result.total.count("vfs_read"), 5u);
}

// Without addresses, only a kernel with no pool of return probes takes a session, by names.
TEST(MachineGuest, WithHiddenAddresses) {
  const Argv command = trace_command({"--func", "vfs_read", "-k"},
                                     calls("thread=30 [ park ] parked=30 read=5 release"));
  const std::string before = read_setting("/proc/sys/kernel/kptr_restrict").value_or("");
  change_setting("/proc/sys/kernel/kptr_restrict", "2");
  const Result result = run(command);
  change_setting("/proc/sys/kernel/kptr_restrict", before);
  const Ledger ledger = parse_trace(result).total.ledger;
  EXPECT_EQ(ledger.entered, 35u);
  EXPECT_EQ(ledger.recorded == 35, guest_series() == "latest") << result;
}

TEST(Machine, WithoutPrivileges) {
  // Through a descriptor, since the user may not be allowed into the build folder.
  const std::string as_nobody =
      "setpriv --reuid=65534 --regid=65534 --clear-groups /proc/self/fd/3 3<$READLAT ";
  expect_refusal(run_shell(as_nobody + "--syscall read -- true"), 1, {"CAP_BPF", "CAP_PERFMON"});
  expect_refusal(run_shell(as_nobody + "--func vfs_read -- true"), 1, {"CAP_BPF"});
  EXPECT_THAT(run_shell(as_nobody + "doctor").out, HasSubstr("CAP_BPF"));
}

TEST(Machine, WithOneCapabilityMissing) {
  const Argv command = trace_command(by_syscall().options, calls("read=5"));
  const Argv limited{"setpriv", "--inh-caps=-all", "--bounding-set=-sys_admin,-perfmon"};
  expect_refusal(run(limited + command), 1, {"CAP_PERFMON"});
}

TEST(Machine, WithFewDescriptors) {
  const Argv command = trace_command(by_syscall().options, calls("read=5"));
  expect_refusal(run(Argv{"prlimit", "--nofile=12:12"} + command), 1, {"open files", "ulimit"});
}

// This suite has a guest to itself, with 5 of 128 CPUs present.
TEST(OddMachineGuest, WithGapsBetweenItsCpus) {
  for (const std::string cpu : {"0", "2"}) {
    change_setting("/sys/devices/system/cpu/cpu" + cpu + "/online", "0");
  }
  ASSERT_EQ(read_setting("/sys/devices/system/cpu/possible"), "0-127");
  ASSERT_EQ(read_setting("/sys/devices/system/cpu/online"), "1,3-4");
  for (const std::string backend : {"fentry", "kprobe"}) {
    const auto result = trace(by_backend(backend).options + Argv{"--by", "cpu"},
                              calls("cpu=1 read=10 cpu=3 read=30 cpu=4 read=40"));
    const Counts expected{{"1", 10}, {"3", 30}, {"4", 40}};
    EXPECT_EQ(result.total.counts_by("vfs_read", "cpu"), expected);
    EXPECT_EQ(result.total.counts_by("read", "cpu"), expected);
  }
  expect_refusal(run_readlat({"--syscall", "read", "-C", "2", "--", "true"}), 1, {"CPU", "2"});
}

TEST(OddMachineGuest, WithACpuThatComesOnlineDuringTheRun) {
  const std::string online = "/sys/devices/system/cpu/cpu2/online";
  change_setting(online, "0");
  Tracer tracer({"--func", "vfs_read", "--by", "cpu"}, calls("wait cpu=2 read=20"));
  change_setting(online, "1");
  const auto result = parse_trace(tracer.finish());
  EXPECT_EQ(result.total.counts_by("vfs_read", "cpu"), (Counts{{"2", 20}}));
}

// Last, because lockdown cannot be undone.
TEST(OddMachineGuest, InLockdown) {
  change_setting("/sys/kernel/security/lockdown", "integrity");
  // debugfs is closed now, and the kernel's log says that no task is preempted.
  const auto voluntary = trace({"--func", "vfs_read"}, calls("read=5"));
  EXPECT_EQ(voluntary.total.count("vfs_read"), 5u);
  EXPECT_EQ(voluntary.total.row("vfs_read").backend, "fentry");
  // Now nothing says so.
  ASSERT_EQ(run({"dmesg", "--clear"}).status, 0);
  const auto unknown = trace({"--func", "vfs_read"}, calls("read=5"));
  EXPECT_EQ(unknown.total.count("vfs_read"), 5u);
  EXPECT_EQ(unknown.total.row("vfs_read").backend, "kprobe");
  EXPECT_THAT(run({"dmesg"}).out, testing::Not(HasSubstr("Lockdown")));

  change_setting("/sys/kernel/security/lockdown", "confidentiality");
  expect_refusal(run_readlat({"--func", "vfs_read", "-k", "--", "true"}), 1, {"lockdown"});
  EXPECT_THAT(run_readlat({"doctor"}).out, HasSubstr("lockdown"));
  expect_refusal(run_readlat({"--func", "vfs_read", "--", "true"}), 1, {"lockdown"});
}

}  // namespace
}  // namespace readlat::test
