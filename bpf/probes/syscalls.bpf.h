// System calls, by the two tracepoints that all of them pass.
#pragma once

#include "core/calls.bpf.h"

const volatile union syscall_sites syscall_table[SYSCALL_NUMBERS] = {};

// The entry of syscall_table for this number, in the current task's ABI.
static __always_inline __u32 syscall_entry(__u32 number) {
  __u64 index = number & ~X32_BIT;
  barrier_var(index);
  if (index >= SYSCALL_NUMBERS) return 0;
  const volatile union syscall_sites* entry = &syscall_table[index];
  if (!entry->any) return 0;
  if (unlikely(in_compat_syscall())) return number & X32_BIT ? 0 : entry->site[ABI_COMPAT];
  return unlikely(number & X32_BIT) ? entry->site[ABI_X32] : entry->site[ABI_NATIVE];
}

static __always_inline void syscall_enter(__u32 number, const void* registers) {
  const __u32 entry = syscall_entry(number);
  if (entry == 0 || entry == SYSCALL_ALIAS) return;
  enter((struct call){.site = entry - 1, .kind = SITE_SYSCALL}, false, registers,
        reads_arguments() ? syscall_convention() : IN_SYSCALL);
}

SEC("raw_tp/sys_enter")
int on_sys_enter(__u64* ctx) {
  if (is_done_by_earlier_copy(RELAY_BEGIN, IN_TASK)) return 0;
  if (!is_ruled_out()) syscall_enter((__u32)ctx[1], (void*)ctx[0]);
  return 0;
}

static __always_inline int syscall_exit(__u32 number, __s64 result) {
  __u32 entry = syscall_entry(number);
  if (entry == 0) {
    if (!has(CHANGING_NUMBERS) || number != (__u32)-1) return 0;
    entry = SYSCALL_ALIAS;
  }
  leave((struct call){.site = entry - 1, .kind = SITE_SYSCALL}, false, result, true);
  return 0;
}

SEC("raw_tp/sys_exit")
int on_sys_exit(__u64* ctx) {
  if (is_done_by_earlier_copy(RELAY_END, IN_TASK)) return 0;
  return is_ruled_out() ? 0 : syscall_exit(syscall_number((struct pt_regs*)ctx[0]), (__s64)ctx[1]);
}

// Recent kernels can preempt the programs above, and then skip them for every other task on that
// CPU. These two hang on the same tracepoints through perf, which costs more and is not preempted.
// Anything but 1 would hide the event from perf's other users.

SEC("tracepoint")
int on_perf_enter(struct trace_event_raw_sys_enter* record) {
  if (is_ruled_out()) return 1;
  void* registers = reads_arguments() ? (void*)bpf_task_pt_regs(bpf_get_current_task_btf()) : NULL;
  syscall_enter((__u32)record->id, registers);
  return 1;
}

SEC("tracepoint")
int on_perf_exit(struct trace_event_raw_sys_exit* record) {
  if (!is_ruled_out()) syscall_exit((__u32)record->id, record->ret);
  return 1;
}
