// What sample.bpf.c and src/sample share.
#pragma once

#include "abi/types.h"

// Goes into a CPU's ring before a sample whose cgroup is not that of the sample before it.
struct cgroup_note {
  __u64 cgroup;
  __u64 cpu;
};

struct sample_state {
  __u64 seen;
  // What was let through. Whatever of it never reaches readlat was lost.
  __u64 kept;
  __u64 noted_cgroup;
};

ABI_SIZE(cgroup_note, 16);
ABI_SIZE(sample_state, 24);
