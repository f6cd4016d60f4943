#include "userfunc/seccomp.h"

#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "support/environment.h"
#include "support/process.h"
#include "userfunc/hazards.h"

namespace readlat::test {
namespace {

using namespace userfunc;
using testing::HasSubstr;

std::string hazard(const Query& query, bool trampoline_is_filtered = true) {
  const Located target{.elf = symbols::ElfFile::open(workload("user_plain")), .pids = query.pids};
  return find_hazards(target, query, trampoline_is_filtered).seccomp;
}

TEST(Seccomp, IsNoHazardWhereTheKernelExemptsTheTrampoline) {
  EXPECT_EQ(hazard({}, false), "");
}

TEST(Seccomp, IsAHazardWhereAnyProcessMayGetTheProbes) {
  EXPECT_THAT(hazard({}), HasSubstr("any process"));
  EXPECT_THAT(hazard({.command = {workload("user_plain")}}), HasSubstr("any process"));
}

TEST(Seccomp, IsNoHazardInAProcessThatCannotGetAFilter) {
  Process process({workload("user_plain"), "wait", "1"});
  process.await_out("ready");
  // In a container, the process inherits a filter.
  const bool inherited = prctl(PR_GET_SECCOMP) > 0;
  EXPECT_EQ(hazard({.pids = {process.pid()}}).empty(), !inherited);
  EXPECT_NE(hazard({.pids = {process.pid()}, .everywhere = true}), "");
}

TEST(Seccomp, IsAHazardInAProcessThatCanInstallAFilter) {
  EXPECT_NE(hazard({.pids = {getpid()}}), "");
}

TEST(Seccomp, IsAHazardIfOneThreadHasAFilter) {
  std::thread([] {
    sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    const sock_fprog program{1, &allow};
    ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
    EXPECT_THAT(hazard({.pids = {getpid()}}),
                HasSubstr(std::to_string(getpid()) + " has a filter"));
  }).join();
}

TEST(Seccomp, TheTrialLeavesNothingBehind) {
  const int mode = prctl(PR_GET_SECCOMP);
  seccomp_filters_trampoline();
  EXPECT_EQ(prctl(PR_GET_SECCOMP), mode);
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG | __WCLONE), -1);
}

}  // namespace
}  // namespace readlat::test
