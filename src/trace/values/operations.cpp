#include "trace/values/operations.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/bpf.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <linux/kvm.h>
#include <linux/loop.h>
#include <linux/membarrier.h>
#include <linux/nvme_ioctl.h>
#include <linux/perf_event.h>
#include <linux/prctl.h>
#include <linux/sockios.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <csignal>

#include "base/strings.h"

namespace readlat::trace {
namespace {

/// The argument of some system calls that says what they are to do.
struct Operations {
  const char* syscalls;
  __u8 argument;
  Enumerators names;
  /// The bits that only modify the operation.
  uint32_t flags = 0;
  const char* unnamed = "{}";
};

#define NAMED(constant)                        \
  Enumerator {                                 \
    #constant, static_cast<uint32_t>(constant) \
  }

Enumerators ioctl_requests() {
  return {NAMED(TCGETS),
          NAMED(TCSETS),
          NAMED(TCSETSW),
          NAMED(TCSETSF),
          NAMED(TCGETS2),
          NAMED(TCSETS2),
          NAMED(TCSBRK),
          NAMED(TCFLSH),
          NAMED(TIOCSCTTY),
          NAMED(TIOCGPGRP),
          NAMED(TIOCSPGRP),
          NAMED(TIOCOUTQ),
          NAMED(TIOCGWINSZ),
          NAMED(TIOCSWINSZ),
          NAMED(TIOCGPTN),
          NAMED(TIOCSPTLCK),
          NAMED(TIOCGPTPEER),
          NAMED(TIOCNOTTY),
          NAMED(FIONREAD),
          NAMED(FIONBIO),
          NAMED(FIOASYNC),
          NAMED(FIOCLEX),
          NAMED(FIONCLEX),
          NAMED(FICLONE),
          NAMED(FICLONERANGE),
          NAMED(FIDEDUPERANGE),
          NAMED(FIFREEZE),
          NAMED(FITHAW),
          NAMED(FITRIM),
          NAMED(FIGETBSZ),
          NAMED(FS_IOC_FIEMAP),
          NAMED(FS_IOC_GETFLAGS),
          NAMED(FS_IOC_SETFLAGS),
          NAMED(FS_IOC_FSGETXATTR),
          NAMED(FS_IOC_FSSETXATTR),
          NAMED(BLKGETSIZE64),
          NAMED(BLKSSZGET),
          NAMED(BLKPBSZGET),
          NAMED(BLKFLSBUF),
          NAMED(BLKDISCARD),
          NAMED(BLKZEROOUT),
          NAMED(BLKRRPART),
          NAMED(LOOP_SET_FD),
          NAMED(LOOP_CLR_FD),
          NAMED(LOOP_CONFIGURE),
          NAMED(LOOP_CTL_GET_FREE),
          NAMED(NVME_IOCTL_ADMIN_CMD),
          NAMED(NVME_IOCTL_IO_CMD),
          NAMED(SIOCGIFNAME),
          NAMED(SIOCGIFCONF),
          NAMED(SIOCGIFFLAGS),
          NAMED(SIOCSIFFLAGS),
          NAMED(SIOCGIFADDR),
          NAMED(SIOCGIFMTU),
          NAMED(SIOCGIFHWADDR),
          NAMED(SIOCGIFINDEX),
          NAMED(SIOCETHTOOL),
          NAMED(SIOCATMARK),
          NAMED(SIOCOUTQNSD),
          NAMED(PERF_EVENT_IOC_ENABLE),
          NAMED(PERF_EVENT_IOC_DISABLE),
          NAMED(PERF_EVENT_IOC_RESET),
          NAMED(KVM_RUN),
          NAMED(KVM_CREATE_VM),
          NAMED(KVM_CREATE_VCPU),
          NAMED(KVM_CHECK_EXTENSION),
          NAMED(KVM_IRQ_LINE),
          NAMED(KVM_SIGNAL_MSI),
          NAMED(KVM_GET_DIRTY_LOG),
          NAMED(KVM_SET_USER_MEMORY_REGION)};
}

const std::vector<Operations>& operations() {
  static const std::vector<Operations> table{
      {"futex futex_time64",
       1,
       {NAMED(FUTEX_WAIT), NAMED(FUTEX_WAKE), NAMED(FUTEX_REQUEUE), NAMED(FUTEX_CMP_REQUEUE),
        NAMED(FUTEX_WAKE_OP), NAMED(FUTEX_LOCK_PI), NAMED(FUTEX_UNLOCK_PI), NAMED(FUTEX_TRYLOCK_PI),
        NAMED(FUTEX_WAIT_BITSET), NAMED(FUTEX_WAKE_BITSET), NAMED(FUTEX_WAIT_REQUEUE_PI),
        NAMED(FUTEX_CMP_REQUEUE_PI), NAMED(FUTEX_LOCK_PI2)},
       FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME},
      {"ioctl", 1, ioctl_requests(), 0, "{:#x}"},
      {"fcntl fcntl64",
       1,
       {NAMED(F_DUPFD),         NAMED(F_GETFD),       NAMED(F_SETFD),      NAMED(F_GETFL),
        NAMED(F_SETFL),         NAMED(F_GETLK),       NAMED(F_SETLK),      NAMED(F_SETLKW),
        NAMED(F_SETOWN),        NAMED(F_GETOWN),      NAMED(F_SETSIG),     NAMED(F_GETSIG),
        NAMED(F_SETOWN_EX),     NAMED(F_GETOWN_EX),   NAMED(F_OFD_GETLK),  NAMED(F_OFD_SETLK),
        NAMED(F_OFD_SETLKW),    NAMED(F_SETLEASE),    NAMED(F_GETLEASE),   NAMED(F_NOTIFY),
        NAMED(F_DUPFD_CLOEXEC), NAMED(F_SETPIPE_SZ),  NAMED(F_GETPIPE_SZ), NAMED(F_ADD_SEALS),
        NAMED(F_GET_SEALS),     NAMED(F_GET_RW_HINT), NAMED(F_SET_RW_HINT)}},
      {"flock", 1, {NAMED(LOCK_SH), NAMED(LOCK_EX), NAMED(LOCK_UN)}, LOCK_NB},
      {"epoll_ctl", 1, {NAMED(EPOLL_CTL_ADD), NAMED(EPOLL_CTL_DEL), NAMED(EPOLL_CTL_MOD)}},
      {"madvise",
       2,
       {NAMED(MADV_NORMAL),     NAMED(MADV_RANDOM),        NAMED(MADV_SEQUENTIAL),
        NAMED(MADV_WILLNEED),   NAMED(MADV_DONTNEED),      NAMED(MADV_FREE),
        NAMED(MADV_REMOVE),     NAMED(MADV_DONTFORK),      NAMED(MADV_DOFORK),
        NAMED(MADV_MERGEABLE),  NAMED(MADV_UNMERGEABLE),   NAMED(MADV_HUGEPAGE),
        NAMED(MADV_NOHUGEPAGE), NAMED(MADV_DONTDUMP),      NAMED(MADV_DODUMP),
        NAMED(MADV_WIPEONFORK), NAMED(MADV_KEEPONFORK),    NAMED(MADV_COLD),
        NAMED(MADV_PAGEOUT),    NAMED(MADV_POPULATE_READ), NAMED(MADV_POPULATE_WRITE)}},
      {"fadvise64",
       3,
       {NAMED(POSIX_FADV_NORMAL), NAMED(POSIX_FADV_RANDOM), NAMED(POSIX_FADV_SEQUENTIAL),
        NAMED(POSIX_FADV_WILLNEED), NAMED(POSIX_FADV_DONTNEED), NAMED(POSIX_FADV_NOREUSE)}},
      {"lseek",
       2,
       {NAMED(SEEK_SET), NAMED(SEEK_CUR), NAMED(SEEK_END), NAMED(SEEK_DATA), NAMED(SEEK_HOLE)}},
      {"shutdown", 1, {NAMED(SHUT_RD), NAMED(SHUT_WR), NAMED(SHUT_RDWR)}},
      {"rt_sigprocmask", 0, {NAMED(SIG_BLOCK), NAMED(SIG_UNBLOCK), NAMED(SIG_SETMASK)}},
      {"membarrier",
       0,
       {NAMED(MEMBARRIER_CMD_QUERY), NAMED(MEMBARRIER_CMD_GLOBAL),
        NAMED(MEMBARRIER_CMD_GLOBAL_EXPEDITED), NAMED(MEMBARRIER_CMD_PRIVATE_EXPEDITED),
        NAMED(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED),
        NAMED(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE)}},
      {"prctl",
       0,
       {NAMED(PR_SET_PDEATHSIG), NAMED(PR_GET_DUMPABLE), NAMED(PR_SET_DUMPABLE),
        NAMED(PR_SET_KEEPCAPS), NAMED(PR_SET_NAME), NAMED(PR_GET_NAME), NAMED(PR_SET_SECCOMP),
        NAMED(PR_CAPBSET_READ), NAMED(PR_CAPBSET_DROP), NAMED(PR_SET_TIMERSLACK), NAMED(PR_SET_MM),
        NAMED(PR_SET_CHILD_SUBREAPER), NAMED(PR_SET_NO_NEW_PRIVS), NAMED(PR_SET_THP_DISABLE),
        NAMED(PR_CAP_AMBIENT), NAMED(PR_SET_VMA)}},
      {"bpf",
       0,
       {NAMED(BPF_MAP_CREATE), NAMED(BPF_MAP_LOOKUP_ELEM), NAMED(BPF_MAP_UPDATE_ELEM),
        NAMED(BPF_MAP_DELETE_ELEM), NAMED(BPF_MAP_GET_NEXT_KEY), NAMED(BPF_PROG_LOAD),
        NAMED(BPF_OBJ_PIN), NAMED(BPF_OBJ_GET), NAMED(BPF_PROG_ATTACH), NAMED(BPF_PROG_DETACH),
        NAMED(BPF_OBJ_GET_INFO_BY_FD), NAMED(BPF_PROG_QUERY), NAMED(BPF_RAW_TRACEPOINT_OPEN),
        NAMED(BPF_BTF_LOAD), NAMED(BPF_MAP_FREEZE), NAMED(BPF_MAP_LOOKUP_BATCH),
        NAMED(BPF_MAP_UPDATE_BATCH), NAMED(BPF_LINK_CREATE)}},
  };
  return table;
}

#undef NAMED

}  // namespace

std::optional<BoundValue> syscall_operation(const std::string& name) {
  for (const auto& [syscalls, argument, names, flags, unnamed] : operations()) {
    if (!is_one_of(name, syscalls)) continue;
    // 32-bit programs pass the offset that comes before fadvise64's advice in two halves.
    return BoundValue{
        .recipe = {.source = FROM_ARGUMENTS,
                   .word = argument,
                   .flags = static_cast<__u8>(name == "fadvise64" ? 0 : RECIPE_FITS_COMPAT),
                   .narrowing_count = 1,
                   .narrowings = {{.mask = ~flags}}},
        .format = {.names = names, .unnamed = unnamed},
        .bits = 32};
  }
  return std::nullopt;
}

BoundValue disk_operation(const Signature& signature, unsigned index) {
  auto value = bind_expression(
      parse_expression("op", fmt::format("arg{}->cmd_flags & 0xff", index)), signature);
  // The numbers of the others differ between kernels.
  value.format = {.names = {{"read", 0},
                            {"write", 1},
                            {"flush", 2},
                            {"discard", 3},
                            {"secure_erase", 5},
                            {"write_zeroes", 9}},
                  .unnamed = "op {}"};
  return value;
}

}  // namespace readlat::trace
