// What kernel::Selection and whom.bpf.h share.
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

enum {
  WHOM_MAX_COMMS = 8,
  WHOM_MAX_CGROUPS = 8,
  WHOM_MAX_OWNERS = 15,
  WHOM_CPU_WORDS = 8192 / 64,
  // whom_ids has a bit for every possible process id, then one for every possible thread id.
  WHOM_ID_LIMIT = 4 * 1024 * 1024,
  // After the bits comes the number of processes that marked ones have started.
  WHOM_FORKS_WORD = 2 * WHOM_ID_LIMIT / 64,
  WHOM_ID_WORDS,
};

enum whom_mode {
  WHOM_ALL_BUT_SELF,
  WHOM_MARKED,
  WHOM_UNMARKED,
};

// A name as two words. Older kernels leave junk after the NUL, which the mask hides.
struct whom_name {
  __u64 words[2];
  __u64 masks[2];
};

struct whom_settings {
  __u32 mode;
  __u32 self_pid;
  __u32 pid_namespace;  // The inode number of readlat's, or 0 for the initial one.
  __u32 marks_threads;
  __u32 children_inherit;
  __u32 comm_count;
  __u32 not_comm_count;
  __u32 cgroup_count;
  __u32 by_cpu;
  __u32 typed_task;  // The current task can be read by plain loads (5.11, with the kernel's BTF).
  struct whom_name comms[WHOM_MAX_COMMS];
  struct whom_name not_comms[WHOM_MAX_COMMS];
  __u64 cpus[WHOM_CPU_WORDS];
  // The processes of the marked threads. If there are too many, any process may be one.
  __u32 owner_count;
  __u32 owners[WHOM_MAX_OWNERS];
};

#ifdef __cplusplus
#define ABI_SIZE(type, bytes) static_assert(sizeof(struct type) == (bytes))
#else
#define ABI_SIZE(type, bytes) _Static_assert(sizeof(struct type) == (bytes), #type)
#endif

ABI_SIZE(whom_settings, 1640);
