// The filter on tasks, for one that is not the current task. Every field takes a helper's read.
#pragma once

#include "filter/tasks.bpf.h"
#include "io_types.h"

static __noinline bool is_under_chosen(struct cgroup* cgroup) {
  enum { MAX_LEVELS = 32 };
#pragma nounroll
  for (int level = 0; level < MAX_LEVELS && cgroup; level++) {
    const __u64 id = BPF_CORE_READ(cgroup, kn, id);
    for (__u32 i = 0; i < FILTER_CGROUP_PLACES && i < task_filter.cgroup_count; i++) {
      if (id != 0 && chosen_cgroups.ids[i] == id) return true;
    }
    cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
  }
  return false;
}

static __always_inline bool is_other_ruled_out(struct task_struct* task) {
  return has(ID_FILTER) && !maybe_listed[(__u16)BPF_CORE_READ(task, tgid)];
}

static __always_inline __u64 cgroup_of_task(struct task_struct* task) {
  return BPF_CORE_READ(task, cgroups, dfl_cgrp, kn, id);
}

static __always_inline __u32 cpu_of_task(struct task_struct* task) {
  struct task_struct___before_5_16* old = (void*)task;
  return bpf_core_field_exists(old->cpu) ? BPF_CORE_READ(old, cpu)
                                         : BPF_CORE_READ(task, thread_info.cpu);
}

// The field is an int or a byte, and a kernel for one CPU may lack it.
static __always_inline bool is_on_cpu(struct task_struct* task) {
  if (!bpf_core_field_exists(task->on_cpu)) return (__u64)task == bpf_get_current_task();
  __u8 low_byte = 0;
  bpf_core_read(&low_byte, sizeof low_byte, &task->on_cpu);
  return low_byte;
}

// All but the filter on CPUs.
static __noinline bool other_task_passes(struct task_struct* task) {
  if (!ids_pass(task, false)) return false;
  if (has(COMM_FILTER)) {
    __u64 comm[2];
    bpf_core_read(comm, sizeof comm, &task->comm);
    if (!comm_passes(comm)) return false;
  }
  return !has(CGROUP_FILTER) || is_under_chosen(BPF_CORE_READ(task, cgroups, dfl_cgrp));
}
