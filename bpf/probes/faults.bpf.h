// For `top`: the sleeps in page faults. No tracepoint marks the end of a fault, and one that needs
// no sleep is quick. So a call here lasts from the switch at which a thread blocks outside any
// system call, up to the switch at which it runs again.
#pragma once

#include "core/calls.bpf.h"
#include "measure/scheduler.bpf.h"

static __always_inline bool blocks_in_fault(bool preempted) {
  if (likely(current_activity(preempted) != BLOCKED)) return false;
  return !(current_field(current_task(), flags) & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING)) &&
         syscall_number((const void*)user_registers()) == (__u32)-1;
}

// Like a system call, such a sleep contains no other call.
static __always_inline struct call fault_call(void) {
  return (struct call){.site = site_of(patched_cookie()), .kind = SITE_SYSCALL};
}

static __always_inline void begin_fault(void) {
  struct call call = fault_call();
  struct slot* slot = slot_in_call(bpf_get_current_task());
  // execve and rt_sigreturn forget their numbers half way.
  if (!slot || first_frame(slot)->site == call.site) enter_anywhere(&call, NULL, NO_ARGUMENTS);
}

// It is global, so that the verifier follows it once.
__noinline int end_fault(__u64 task, __u32 site) {
  struct slot* slot = has(DELAYS) ? slot_in_call(task) : NULL;
  if (!slot) return 0;
  end_call(slot, first_frame(slot), 0, true, site_of(site), 0);
  release_if_idle(slot);
  return 0;
}

// It takes the place of on_switch(). The cookie is the site.
SEC("raw_tp/sched_switch")
int on_switch_with_faults(__u64* ctx) {
  if (!is_ruled_out() && blocks_in_fault((__u8)ctx[0])) begin_fault();
  follow_switch(ctx);
  struct slot* slot = slot_in_call(ctx[2]);
  if (slot && first_frame(slot)->site == fault_call().site) end_fault(ctx[2], fault_call().site);
  return 0;
}
