// Kernel functions, by fentry and fexit, by a kprobe session, or by kprobes.
#pragma once

#include <bpf/bpf_tracing.h>

#include "core/calls.bpf.h"

// What a session's program answers at an entry.
enum { TAKE_RETURN, CANCEL_RETURN };

static __always_inline __u32 probe_cookie(void* ctx) {
  return has(ATTACH_COOKIES) ? (__u32)bpf_get_attach_cookie(ctx) : patched_cookie();
}

// fentry and fexit get the same context, which is on the stack, so its address serves as the stack
// pointer.
static __always_inline struct call fentry_call(const __u64* ctx) {
  return (struct call){.stack_pointer = (__u64)ctx,
                       .site = site_of(patched_cookie()),
                       .kind = SITE_KERNEL,
                       .probe = BY_FENTRY};
}

SEC("fentry")
int on_fentry(__u64* ctx) {
  if (!is_ruled_out()) enter(fentry_call(ctx), seems_interrupted(), ctx, IN_FENTRY);
  return 0;
}

static __always_inline __s64 fexit_result(const __u64* ctx, const volatile struct site* site) {
  if (!has(RESULTS)) return 0;
  if (site->flags & SITE_RETURNS_BYTES && site->argument_words < 6)
    return (__s64)load_argument(ctx, IN_FENTRY, site->argument_words);
  // Not a load: if it is a pointer, the verifier would allow no arithmetic on it.
  const bool wanted = site->result_size || (has(VALUES) && site->flags & SITE_RESULT_WANTED);
  return wanted ? (__s64)read_word(ctx + site->argument_words) : 0;
}

SEC("fexit")
int on_fexit(__u64* ctx) {
  if (is_ruled_out()) return 0;
  const struct call call = fentry_call(ctx);
  // A task's frame is live unless it is in doubt, so no interrupt's call can have its address.
  leave(call, false, fexit_result(ctx, site_at(call.site)), true);
  return 0;
}

static __always_inline __s64 kprobe_result(struct pt_regs* ctx) {
  return has(RESULTS) ? (__s64)PT_REGS_RC(ctx) : 0;
}

// The return of a kprobe session may have no stack pointer: on arm64, and on x86-64 from about 6.14
// to 6.19. So the entry leaves it in the session's cookie, above the site, and a
// bit that says whether the call is an interrupt's.
enum { SESSION_SITE_SHIFT = 1, SESSION_STACK_SHIFT = 13 };

static __always_inline struct call session_call(__u64 cookie) {
  return (struct call){.stack_pointer = (__s64)cookie >> SESSION_STACK_SHIFT,
                       .site = site_of(cookie >> SESSION_SITE_SHIFT),
                       .kind = SITE_KERNEL,
                       .probe = BY_SESSION};
}

SEC("kprobe")
int on_kprobe_session(struct pt_regs* ctx) {
  if (is_ruled_out()) return CANCEL_RETURN;
  if (kfunc_session_is_return(ctx)) {
    __u64* kept = kfunc_session_cookie(ctx);
    const __u64 cookie = *kept;
    *kept = 0;  // 6.12 hands it to a later call, even if it skips that call's entry.
    if (likely(cookie)) leave(session_call(cookie), cookie & 1, kprobe_result(ctx), true);
    return 0;
  }
  const bool interrupted = seems_interrupted();
  const __u64 cookie = PT_REGS_SP(ctx) << SESSION_STACK_SHIFT |
                       site_of(probe_cookie(ctx)) << SESSION_SITE_SHIFT | interrupted;
  *kfunc_session_cookie(ctx) = cookie;
  if (enter(session_call(cookie), interrupted, ctx, IN_REGISTERS)) return TAKE_RETURN;
  *kfunc_session_cookie(ctx) = 0;
  return CANCEL_RETURN;
}

static __always_inline struct call kprobe_call(struct pt_regs* ctx, __u64 popped) {
  return (struct call){.stack_pointer = PT_REGS_SP(ctx) - popped,
                       .site = site_of(probe_cookie(ctx)),
                       .kind = SITE_KERNEL,
                       .probe = BY_KPROBE};
}

static __always_inline int kprobe_entry(struct pt_regs* ctx) {
  if (!is_ruled_out()) enter(kprobe_call(ctx, 0), seems_interrupted(), ctx, IN_REGISTERS);
  return 0;
}

static __always_inline int kprobe_return(struct pt_regs* ctx) {
  if (is_ruled_out()) return 0;
  const struct call call = kprobe_call(ctx, RETURN_ADDRESS_SIZE);
  leave(call, seems_interrupted(), kprobe_result(ctx),
        !(site_at(call.site)->flags & SITE_HAS_SPARE_RETURN));
  return 0;
}

SEC("kprobe")
int on_kprobe(struct pt_regs* ctx) {
  return kprobe_entry(ctx);
}

SEC("kretprobe")
int on_kretprobe(struct pt_regs* ctx) {
  return kprobe_return(ctx);
}

SEC("kprobe.multi")
int on_kprobe_multi(struct pt_regs* ctx) {
  return kprobe_entry(ctx);
}

SEC("kretprobe.multi")
int on_kretprobe_multi(struct pt_regs* ctx) {
  return kprobe_return(ctx);
}

// Ends a call that a kprobe has entered. Its kretprobe is missing if too many calls sleep, and this
// program is skipped if another task is preempted in it, but both seldom happen to one call.
SEC("fexit")
int on_spare_return(__u64* ctx) {
  // The most that the kernel keeps between the context's arguments and the function's stack
  // pointer. The frame of an outer call is further away than that.
  enum { MAX_GAP = 80 };
  if (is_ruled_out() || !state.enabled) return 0;
  struct slot* slot = find_slot(current_owner(current_context(false)));
  if (!slot) return 0;
  const __u32 index = slot->depth - 1;
  struct frame* frame = frame_at(slot, index);
  const struct call call = fentry_call(ctx);
  if (!frame || frame->start_ns == FRAME_FREE || frame->site != call.site) return 0;
  const volatile struct site* site = site_at(call.site);
  __u64 lowest = frame->stack_pointer - site->argument_words * sizeof *ctx - MAX_GAP;
  barrier_var(lowest);  // Or clang subtracts the context, which is a pointer to the verifier.
  if (call.stack_pointer >= lowest && call.stack_pointer < frame->stack_pointer)
    finish(slot, frame, index, &call, fexit_result(ctx, site));
  return 0;
}
