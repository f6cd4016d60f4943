// What kernel::Selection and filter/tasks.bpf.h share.
#pragma once

#include "abi/types.h"

enum {
  FILTER_MAX_COMMS = 8,
  FILTER_MAX_CGROUPS = 8,
  // For those, and for the containers of --container that run at one time.
  FILTER_CGROUP_PLACES = 32,
  FILTER_MAX_OWNERS = 15,
  FILTER_CPU_WORDS = 8192 / 64,
  // listed_ids starts with a bit for every possible process id.
  FILTER_ID_LIMIT = 4 * 1024 * 1024,
  // So far after an id's bit comes another, which says that the listed owner of the id has ended.
  FILTER_ENDED = FILTER_ID_LIMIT,
  // After the bits comes the number of processes that listed ones have started.
  FILTER_FORKS_WORD = 2 * FILTER_ID_LIMIT / 64,
  FILTER_PROCESS_WORDS,
  // If threads are listed, the same bits follow for their ids.
  FILTER_THREADS = 64 * FILTER_PROCESS_WORDS,
  FILTER_ID_WORDS = FILTER_PROCESS_WORDS + 2 * FILTER_ID_LIMIT / 64,
  // The size of maybe_listed.
  FILTER_HINTS = 1 << 16,
};

// What is in filter_cgroups. It changes as containers start and end.
struct chosen_cgroups {
  __u64 end;                        // No place from here on is in use.
  __u64 ids[FILTER_CGROUP_PLACES];  // 0 for a free place.
};

// Which tasks pass by their ids. A task is listed if its bit in listed_ids is set.
enum filter_mode { FILTER_ALL_BUT_SELF, FILTER_LISTED, FILTER_UNLISTED };

// A name as two words. Older kernels leave junk after the NUL, which the mask hides.
struct short_name {
  __u64 words[2];
  __u64 masks[2];
};

struct task_filter_settings {
  __u32 mode;
  __u32 self_pid;
  __u32 pid_namespace;  // The inode number of readlat's, or 0 for the initial one.
  __u32 lists_threads;
  __u32 children_inherit;
  __u32 comm_count;
  __u32 not_comm_count;
  __u32 cgroup_count;  // The most places that can come into use.
  struct short_name comms[FILTER_MAX_COMMS];
  struct short_name not_comms[FILTER_MAX_COMMS];
  __u64 cpus[FILTER_CPU_WORDS];
  // The processes of the listed threads. If there are too many, any process may be one.
  __u32 owner_count;
  __u32 owners[FILTER_MAX_OWNERS];
};

ABI_SIZE(task_filter_settings, 1632);
