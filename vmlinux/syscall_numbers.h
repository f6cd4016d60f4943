// The numbers of the native system calls whose arguments say what a thread waits for.
#pragma once

#if defined(__TARGET_ARCH_x86)
#define BY_ARCH(x86, arm64) (x86)
#else
#define BY_ARCH(x86, arm64) (arm64)
#endif

enum {
  NR_READ = BY_ARCH(0, 63),
  NR_WRITE = BY_ARCH(1, 64),
  NR_POLL = BY_ARCH(7, 73),  // arm64 has only ppoll.
  NR_READV = BY_ARCH(19, 65),
  NR_WRITEV = BY_ARCH(20, 66),
  NR_SENDFILE = BY_ARCH(40, 71),
  NR_CONNECT = BY_ARCH(42, 203),
  NR_SENDTO = BY_ARCH(44, 206),
  NR_RECVFROM = BY_ARCH(45, 207),
  NR_SENDMSG = BY_ARCH(46, 211),
  NR_RECVMSG = BY_ARCH(47, 212),
  NR_CLONE = BY_ARCH(56, 220),
  NR_FCNTL = BY_ARCH(72, 25),
  NR_FLOCK = BY_ARCH(73, 32),
  NR_FUTEX = BY_ARCH(202, 98),
  NR_PPOLL = BY_ARCH(271, 73),
  NR_CLONE3 = 435,
};
