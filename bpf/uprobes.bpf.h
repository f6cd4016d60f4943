// User functions.
#pragma once

#include "functions.bpf.h"

// At the entry or at a return instruction. A thrown exception leaves frames behind, and the return
// address tells them from a later call at the same stack address.
static __always_inline struct call user_call(struct pt_regs* ctx, __u32 site) {
  struct call call = {.mark = PT_REGS_SP(ctx), .site = site, .kind = SITE_USER};
  if (!(site_at(site)->flags & SITE_OWN_RETURNS)) return call;
#if defined(__TARGET_ARCH_x86)
  __u32 caller = 0;
  bpf_probe_read_user(&caller, sizeof caller, (void*)call.mark);
  call.caller = caller;
#else
  call.caller = (__u32)PT_REGS_RET(ctx);
#endif
  return call;
}

SEC("uprobe")
int on_uprobe(struct pt_regs* ctx) {
  enter(user_call(ctx, probe_site(ctx)), IN_TASK, NULL, IN_REGISTERS);
  return 0;
}

// The call goes on in code whose returns have no probes. It is never a sample up to here.
static __noinline int jump_away(const struct call* call, bool may_come_back) {
  struct thread* thread = state.enabled ? find_thread(current_owner(IN_TASK)) : NULL;
  struct frame* frame = thread ? frame_at(thread, unwind_to(thread, call)) : NULL;
  if (!frame) return 0;
  frame->jumped_away = true;
  if (may_come_back) return 0;
  retire(frame, false);
  trim_frames(thread);
  if (!thread->resident && thread->depth == 0) release_thread(thread);
  return 0;
}

SEC("uretprobe")
int on_uretprobe(struct pt_regs* ctx) {
  const __u64 now_ns = early_clock();
  const __u32 word = probe_site(ctx);
  const __u32 site = word & (MAX_SITES - 1);
  struct call call = {
      .mark = PT_REGS_SP(ctx) - RETURN_ADDRESS_SIZE, .site = site, .kind = SITE_USER};
  if (word & RETURN_AFTER_CALL) {
    call.caller = (__u32)PT_REGS_IP(ctx);
  } else if (site_at(site)->flags & SITE_OWN_RETURNS) {
    call = user_call(ctx, site);
  }
  if (word & RETURN_JUMPS_AWAY) {
    const struct call copy = call;
    return jump_away(&copy, word & RETURN_MAY_COME_BACK);
  }
  leave(call, IN_TASK, now_ns, (__s64)PT_REGS_RC(ctx), !(word & RETURN_SHARED));
  return 0;
}

// The old program's calls are over.
SEC("raw_tp/sched_process_exec")
int on_exec(__u64* ctx) {
  struct thread* thread = state.enabled ? find_thread(ctx[0]) : NULL;
  if (!thread) return 0;
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < thread->depth; i++) {
    struct frame* frame = frame_at(thread, i);
    if (frame && site_at(frame->site)->kind == SITE_USER) retire(frame, false);
  }
  return trim_frames(thread);
}

// Counts the processes that a probe on the command's own process does not reach.
SEC("raw_tp/task_newtask")
int on_birth(__u64* ctx) {
  struct task_struct* child = (struct task_struct*)ctx[0];
  if (BPF_CORE_READ(child, pid) == BPF_CORE_READ(child, tgid) && whom_id_chosen(current_task())) {
    atomic_add(&state.births, 1);
  }
  return 0;
}
