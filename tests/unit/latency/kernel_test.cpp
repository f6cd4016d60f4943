// What is read from the kernel's own files.
#include <gmock/gmock.h>

#include "kernel/preemption.h"
#include "kernel/tracefs.h"
#include "kernel/version.h"

namespace readlat::kernel {
namespace {

TEST(Preemption, IsReadFromTheBestSignThatThereIs) {
  EXPECT_FALSE(is_preemptible({.version = "#1 SMP Debian"}));
  EXPECT_TRUE(is_preemptible({.version = "#1 SMP PREEMPT_RT"}));

  PreemptionSigns signs{.version = "#1 SMP PREEMPT_DYNAMIC", .command_line = "preempt=none"};
  EXPECT_TRUE(is_preemptible(signs));
  signs.config = "#\nCONFIG_PREEMPT_LAZY=y\n";
  EXPECT_TRUE(is_preemptible(signs));
  signs.config = "#\nCONFIG_PREEMPT_VOLUNTARY=y\n";
  EXPECT_FALSE(is_preemptible(signs));
  signs.command_line = "quiet preempt=full";
  EXPECT_TRUE(is_preemptible(signs));
  signs.log = "<6>Dynamic Preempt: full\n<6>Dynamic Preempt: none\n";
  EXPECT_FALSE(is_preemptible(signs));
  signs.modes = "full (lazy) \n";
  EXPECT_TRUE(is_preemptible(signs));
  signs.modes = "none (voluntary) full \n";
  EXPECT_FALSE(is_preemptible(signs));
}

TEST(UserReads, TakeALockOnlyBetweenTheFaultAndItsFix) {
  for (const char* safe : {"5.10.0", "5.18.19-arch1", "6.1.39", "6.5.0-rc1", "7.3.0", ""})
    EXPECT_FALSE(user_reads_take_lock(safe, "#1 SMP")) << safe;
  for (const char* unsafe : {"5.19.0-46-generic", "6.1.38", "6.2.16", "6.4"})
    EXPECT_TRUE(user_reads_take_lock(unsafe, "#1 SMP")) << unsafe;
  EXPECT_TRUE(user_reads_take_lock("6.1.0-9-amd64", "#1 SMP Debian 6.1.27-1 (2023-05-08)"));
  EXPECT_FALSE(user_reads_take_lock("6.1.0-18-amd64", "#1 SMP Debian 6.1.76-1 (2024-02-01)"));
}

TEST(TraceEvents, HaveTheirFirstFieldAfterThoseThatAllHave) {
  const std::string common =
      "name: x\nID: 412\nformat:\n\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n";
  const auto event =
      parse_trace_event(common + "\tfield:void * lock_addr;\toffset:16;\tsize:8;\tsigned:0;\n")
          .value_or(TraceEvent());
  EXPECT_EQ(event.id, 412);
  EXPECT_EQ(event.first_field, "void * lock_addr");
  EXPECT_EQ(event.first_offset, 16);
  EXPECT_EQ(parse_trace_event(common + "\nprint fmt: \"\"\n").value_or(event).first_field, "");
  EXPECT_FALSE(parse_trace_event(""));
}

}  // namespace
}  // namespace readlat::kernel
