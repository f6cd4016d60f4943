// Tells an interrupt from the task that it landed on, by the kernel's preempt count.
#pragma once

#include "core/globals.bpf.h"

static __always_inline __u32 preempt_count(void) {
#if defined(__TARGET_ARCH_x86)
  if (!has(UNTYPED_PREEMPT_COUNT)) {
    // Not an extern __ksym: libbpf would then refuse kernels without BTF, and search every
    // module for whichever of __preempt_count and pcpu_hot this kernel lacks.
    const char* variable = bpf_this_cpu_ptr((void*)patch_point(PATCH_PREEMPT_COUNT));
    apply_patched(variable, +=, PATCH_PREEMPT_OFFSET);
    return *(const __u32*)variable;
  }
  if (settings.preempt_source == PREEMPT_BY_ADDRESS) {
    __u64 base = 0;
    __u32 count = 0;
    const __u64* bases = (const __u64*)settings.per_cpu_offsets;
    bpf_probe_read_kernel(&base, sizeof base, bases + bpf_get_smp_processor_id());
    bpf_probe_read_kernel(&count, sizeof count, (void*)(base + settings.preempt_offset));
    return count;
  }
  if (settings.preempt_source == PREEMPT_BY_RUNQUEUE) {
    // Without CONFIG_KALLSYMS_ALL no variable has an address, but BTF says how far apart two are.
    struct task_struct* task = (struct task_struct*)bpf_get_current_task();
    return (__u32)read_word((char*)BPF_CORE_READ(task, se.cfs_rq, rq) + settings.preempt_offset);
  }
  return 0;
#else
  struct task_struct* task = current_task();
  return current_field(task, thread_info.preempt.count);
#endif
}

// True also for some probes in a task; current_context() has the last word.
static __always_inline bool seems_interrupted(void) {
  __u64 count = preempt_count();
  apply_patched(count, &=, PATCH_INTERRUPT_BITS);
  return count;
}

// `trapped`: the probe may have come by a breakpoint, which x86 counts as an NMI.
static __always_inline enum context current_context(bool trapped) {
  enum { ONE_NMI = 0x11 };
  __u32 count = preempt_count();
  barrier_var(count);
  // No branches, so that the verifier follows one unknown answer instead of each known one.
  __u32 levels = count >> settings.hardirq_shift & 0x7f;  // Hardirqs in 4 bits, then NMIs.
  if (trapped) levels -= ONE_NMI * ((levels + 0x70) >> 7);
  barrier_var(levels);
  const __u32 nmi = ((levels & 0x7f) + 0x70) >> 7;
  const __u32 hard = ((levels & 0x7f) + 0x7f) >> 7;
  const __u32 soft = count / SERVING_SOFTIRQ & 1;
  return (soft | hard) + hard + nmi;
}
