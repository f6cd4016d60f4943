// The id of a task's address space, by which user space finds the code that it had mapped.
#pragma once

#include "abi/hash.h"
#include "core/common.bpf.h"

// It is the same for a process and those that it forks, until they execute a program.
static __always_inline __u64 address_space_id(struct task_struct* task) {
  struct mm_struct* memory = BPF_CORE_READ(task, mm);
  return mix(mix(BPF_CORE_READ(memory, start_code), BPF_CORE_READ(memory, start_stack)),
             (__u64)BPF_CORE_READ(memory, exe_file));
}
