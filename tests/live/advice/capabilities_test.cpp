// With only CAP_BPF and CAP_PERFMON, each failure names its cause, and removing that cause helps.
#include <gmock/gmock.h>

#include "base/file.h"
#include "support/environment.h"
#include "support/trace.h"

namespace readlat::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class CapabilitiesGuest : public testing::Test {
 protected:
  ~CapabilitiesGuest() override { set_paranoia(paranoia_); }

  static void set_paranoia(const std::string& level) {
    EXPECT_EQ(run_shell("echo " + level + " >" + kSetting).status, 0);
  }

  /// Through a descriptor, since the user may not be allowed into the build folder.
  static Result as_user(const std::string& arguments, const std::string& locked_kib = "unlimited") {
    return run_shell("ulimit -l " + locked_kib +
                     "; setpriv --reuid 1000 --regid 1000 --clear-groups --inh-caps +bpf,+perfmon "
                     "--ambient-caps +bpf,+perfmon /proc/self/fd/3 3<$READLAT " +
                     arguments);
  }

 private:
  static constexpr const char* kSetting = "/proc/sys/kernel/perf_event_paranoid";
  std::string paranoia_ = read_setting(kSetting).value();
};

TEST_F(CapabilitiesGuest, LockedMemory) {
  const std::string arguments = "--syscall execve -- true";
  for (const char* limit : {"0", "64", "2048"}) {
    if (guest_series() == "5.10") {
      expect_refusal(as_user(arguments, limit), 1, {"ulimit -l"});
      EXPECT_THAT(as_user("doctor", limit).out, HasSubstr("ulimit -l"));
    } else {
      EXPECT_EQ(as_user(arguments, limit).status, 0);
    }
  }
  EXPECT_EQ(as_user(arguments).status, 0);
}

TEST_F(CapabilitiesGuest, Paranoia) {
  const auto runs = {"--func vfs_read -k -- true", "sample -e cpu-clock -- true",
                     "stat -e cs -- true"};
  set_paranoia("3");
  for (const char* arguments : runs) expect_refusal(as_user(arguments), 1, {"paranoid=2"});
  EXPECT_THAT(as_user("doctor").out, ContainsRegex("kprobes +no +kernel.perf_event_paranoid"));
  set_paranoia("2");
  for (const char* arguments : runs) EXPECT_EQ(as_user(arguments).status, 0) << arguments;
  EXPECT_THAT(as_user("doctor").out, Not(HasSubstr("paranoid")));
}

TEST_F(CapabilitiesGuest, AnotherUsersProgram) {
  Process other({"cat"});
  expect_refusal(as_user("--func :main -p " + std::to_string(other.pid())), 1, {"CAP_SYS_PTRACE"});
}

TEST_F(CapabilitiesGuest, DoctorAndTheTracerAgreeOnUprobes) {
  set_paranoia("2");
  const auto result = as_user("--func libc:write -- echo");
  const auto doctor = as_user("doctor").out;
  // 6.1 sets uprobes only through perf, which its later stable releases keep for CAP_SYS_ADMIN.
  if (guest_series() == "6.1") {
    expect_refusal(result, 1, {"CAP_SYS_ADMIN"});
    EXPECT_THAT(doctor, ContainsRegex("uprobes +no .*CAP_SYS_ADMIN"));
  } else {
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_THAT(doctor, ContainsRegex("uprobes +yes"));
  }
}

}  // namespace
}  // namespace readlat::test
