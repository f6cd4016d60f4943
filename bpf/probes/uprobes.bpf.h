// User functions.
#pragma once

#include "probes/functions.bpf.h"

// From Linux 6.13 the JIT keeps a program's stack in a per-CPU area, on the assumption that it
// cannot run twice on one CPU. But a uprobe's program can be preempted, and has no guard against
// that: the next thread would overwrite its variables. A program that holds a tail call keeps the
// task's stack, even if the call is dead code, so readlat turns this patch point into one there.
static __always_inline void stay_on_task_stack(void) {
  if (settings.never) patch_point(PATCH_TAIL_CALL);
}

// The kernel's return probe, whichever tracer set it, swaps the return address of the call at
// `stack_pointer` for that of a trampoline, and keeps the real one in a list. These are low halves.
static __noinline __u32 real_return_address(__u32 address, __u64 stack_pointer) {
  enum { MAX_STALE = 8 };
  struct task_struct* task = (struct task_struct*)bpf_get_current_task();
  if (!bpf_core_field_exists(task->utask)) return address;
  if (address != (__u32)BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr)) return address;
  struct return_instance* swapped = BPF_CORE_READ(task, utask, return_instances);
#pragma nounroll
  for (int i = 0; i < MAX_STALE && swapped; i++) {
    if (BPF_CORE_READ(swapped, stack) == stack_pointer)
      return (__u32)BPF_CORE_READ(swapped, orig_ret_vaddr);
    swapped = BPF_CORE_READ(swapped, next);
  }
  return address;
}

// At the entry or at a return instruction, with `pushed` bytes below the return address. A thrown
// exception leaves frames behind, and the return address tells them from a later call at the same
// stack address.
static __always_inline struct call user_call(struct pt_regs* ctx, __u32 site, __u64 pushed) {
  enum { SMALLEST_PAGE = 4096 };
  struct call call = {.stack_pointer = PT_REGS_SP(ctx) + pushed, .site = site, .kind = SITE_USER};
  if (!(site_at(site)->flags & SITE_OWN_RETURNS)) return call;
#if defined(__TARGET_ARCH_x86)
  __u32 address = 0;
  bpf_probe_read_user(&address, sizeof address, (void*)call.stack_pointer);
#else
  __u32 address = (__u32)PT_REGS_RET(ctx);
#endif
  // The trampoline starts a page.
  if (unlikely(address % SMALLEST_PAGE == 0))
    address = real_return_address(address, call.stack_pointer);
  call.caller = address;
  return call;
}

SEC("uprobe")
int on_uprobe(struct pt_regs* ctx) {
  stay_on_task_stack();
  if (is_ruled_out()) return 0;
  const __u32 cookie = probe_cookie(ctx);
  enter(user_call(ctx, site_of(cookie), cookie >> COOKIE_NUMBER_SHIFT), false, ctx,
        IN_USER_REGISTERS);
  return 0;
}

// The entry and the trampoline as one probe, which leaves the stack of a call that is filtered out
// as it is.
SEC("uprobe")
int on_uprobe_session(struct pt_regs* ctx) {
  stay_on_task_stack();
  if (is_ruled_out()) return CANCEL_RETURN;
  struct call call = {.stack_pointer = PT_REGS_SP(ctx),
                      .site = site_of(probe_cookie(ctx)),
                      .kind = SITE_USER,
                      .probe = BY_SESSION};
  if (!kfunc_session_is_return(ctx))
    return enter(call, false, ctx, IN_USER_REGISTERS) ? TAKE_RETURN : CANCEL_RETURN;
  call.stack_pointer -= RETURN_ADDRESS_SIZE;
  leave(call, false, (__s64)PT_REGS_RC(ctx), true);
  return 0;
}

// The call goes on in code whose returns have no probes. It is never a sample up to here.
static __noinline int jump_away(const struct call* call, bool may_come_back) {
  struct slot* slot = state.enabled ? find_slot(current_owner(IN_TASK)) : NULL;
  struct frame* frame = slot ? frame_at(slot, unwind_to(slot, call)) : NULL;
  if (!frame) return 0;
  frame->jumped_away = true;
  return may_come_back ? 0 : lose_call(call, IN_TASK);
}

static __noinline bool has_jumped_away(const struct call* call) {
  struct slot* slot = state.enabled ? find_slot(current_owner(IN_TASK)) : NULL;
  const struct frame* frame = slot ? frame_at(slot, find_frame(slot, call)) : NULL;
  return frame && frame->jumped_away;
}

// A call that an exception has left looks the same as a later call of its tail callee from the same
// place, but for the jump between the two. Without that, the callee's return is not the call's end.
static __noinline int follow_tail_call(const struct call* call, __u32 cookie) {
  struct slot* slot = state.enabled ? find_slot(current_owner(IN_TASK)) : NULL;
  struct frame* frame = slot ? frame_at(slot, find_frame(slot, call)) : NULL;
  if (!frame || frame->jumped_away) return 0;
  if (cookie & RETURN_ARRIVES && !frame->handing_over) {
    retire(slot, frame, slot->found, false);
    return trim_frames(slot);
  }
  frame->handing_over = !!(cookie & RETURN_HANDS_OVER);
  return 0;
}

// For the probes around tail calls. True if the call does not end here.
static __noinline bool goes_on(const struct call* call, __u32 cookie) {
  if (cookie & (RETURN_ARRIVES | RETURN_HANDS_OVER)) follow_tail_call(call, cookie);
  if (cookie & RETURN_PASSES) return true;
  if (cookie & RETURN_JUMPS_AWAY) {
    jump_away(call, cookie & RETURN_MAY_COME_BACK);
    return true;
  }
  // That call may have ended unseen, and this may be another function's from the same caller.
  return cookie & RETURN_MAY_COME_BACK && has_jumped_away(call);
}

SEC("uretprobe")
int on_uretprobe(struct pt_regs* ctx) {
  stay_on_task_stack();
  if (is_ruled_out()) return 0;
  const __u32 cookie = probe_cookie(ctx);
  const __u32 site = site_of(cookie);
  struct call call = {
      .stack_pointer = PT_REGS_SP(ctx) - RETURN_ADDRESS_SIZE, .site = site, .kind = SITE_USER};
  if (site_at(site)->flags & SITE_OWN_RETURNS) {
    if (cookie & RETURN_AFTER_CALL) {
      call.caller = (__u32)PT_REGS_IP(ctx);
    } else {
      call = user_call(ctx, site, 0);
    }
    if (unlikely(cookie & ~((MAX_SITES - 1) | RETURN_SHARED))) {
      const struct call copy = call;
      if (goes_on(&copy, cookie)) return 0;
    }
  }
  leave(call, false, (__s64)PT_REGS_RC(ctx), !(cookie & RETURN_SHARED));
  return 0;
}

// The old program's calls are over.
SEC("raw_tp/sched_process_exec")
int on_exec(__u64* ctx) {
  struct slot* slot = state.enabled ? find_slot(ctx[0]) : NULL;
  if (!slot) return 0;
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < slot->depth; i++) {
    struct frame* frame = frame_at(slot, i);
    if (frame && site_at(frame->site)->kind == SITE_USER) retire(slot, frame, i, false);
  }
  bill_retired(slot);
  return trim_frames(slot);
}

// The probes that are set in one process hang on its first thread. When that ends, the kernel takes
// them out: at once, or with uprobe.multi as soon as the process or another tracer changes the
// file's mappings or probes.
SEC("raw_tp/sched_process_exit")
int on_first_thread_exit(__u64* ctx) {
  if (is_done_by_earlier_copy(RELAY_END, IN_TASK)) return 0;
  struct task_struct* task = (struct task_struct*)ctx[0];
  if (BPF_CORE_READ(task, pid) != BPF_CORE_READ(task, tgid)) return 0;
  const bool lives_on =
      !process_is_ending(task) && !(BPF_CORE_READ(task, signal, flags) & SIGNAL_GROUP_EXIT);
  if (lives_on && filter_touches_process(current_task())) atomic_add(&state.first_threads_ended, 1);
  return 0;
}
