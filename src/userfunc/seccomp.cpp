#include "userfunc/seccomp.h"

#include <fmt/core.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "base/file.h"
#include "base/process.h"

namespace readlat::userfunc {
namespace {

#if defined(__x86_64__)
constexpr long kUretprobe = 335;

/// Made from anywhere but the trampoline, the call raises SIGILL.
enum Outcome : uint8_t { kRan, kDidNotRun, kUnknown };

bool refuse_uretprobe() {
  auto code = std::to_array<sock_filter>({
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kUretprobe, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  });
  const sock_fprog program{code.size(), code.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

[[noreturn]] void call_uretprobe(bool filtered) {
  prctl(PR_SET_DUMPABLE, 0);  // An inherited filter may kill this child.
  sigset_t others;
  sigfillset(&others);
  sigdelset(&others, SIGILL);
  pthread_sigmask(SIG_SETMASK, &others, nullptr);
  const auto ran = [](int) { _exit(kRan); };
  if (signal(SIGILL, ran) == SIG_ERR || (filtered && !refuse_uretprobe())) _exit(kUnknown);
  syscall(kUretprobe);
  _exit(kDidNotRun);
}

Outcome try_uretprobe(bool filtered) {
  // Unlike fork(), this runs no fork handlers and sends no SIGCHLD to a program that uses the
  // library.
  const auto child = static_cast<pid_t>(syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L));
  if (child == 0) call_uretprobe(filtered);
  int status = 0;
  if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL)) != child) return kUnknown;
  return WIFEXITED(status) ? static_cast<Outcome>(WEXITSTATUS(status)) : kUnknown;
}

bool find_by_trial() {
  if (prctl(PR_GET_SECCOMP) <= 0) {
    return try_uretprobe(true) != kRan && try_uretprobe(false) != kDidNotRun;
  }
  // Under a filter of its own, readlat cannot tell a refused call from one that the kernel lacks.
  utsname system{};
  return uname(&system) != 0 ||
         (strverscmp(system.release, "6.11") >= 0 && try_uretprobe(true) != kRan);
}
#else
bool find_by_trial() {
  return false;
}
#endif

}  // namespace

bool seccomp_filters_trampoline() {
  static const bool answer = find_by_trial();
  return answer;
}

bool is_under_seccomp(pid_t pid) {
  return std::ranges::any_of(threads_of(pid), [&](pid_t tid) {
    const auto status =
        try_read_file(fmt::format("/proc/{}/task/{}/status", pid, tid)).value_or("");
    return status.find("\nSeccomp:\t") != status.npos &&
           status.find("\nSeccomp:\t0") == status.npos;
  });
}

}  // namespace readlat::userfunc
