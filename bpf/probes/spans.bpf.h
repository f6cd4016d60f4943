// From one tracepoint to another, in one thread.
#pragma once

#include "core/calls.bpf.h"
#include "core/context.bpf.h"
#include "core/kernel_locks.bpf.h"

static __always_inline struct call span_call(const __u64* ctx) {
  struct call call = {.site = patched_cookie(), .kind = SITE_SPAN};
  if (site_at(call.site)->flags & SITE_KEYED_BY_ARGUMENT) call.subject = ctx[0];
  return call;
}

SEC("raw_tp")
int on_span_begin(__u64* ctx) {
  const struct call call = span_call(ctx);
  const enum context context = current_context(false);
  if (site_at(call.site)->flags & SITE_REPEATS_BEGIN) {
    struct slot* slot = find_slot(current_owner(context));
    const struct call copy = call;
    if (slot && find_frame(slot, &copy) != NO_FRAME) return 0;
  }
  // A frame would stay open if this is inside on_span_end, which the kernel does not run twice.
  if (unlikely(READ_ONCE(*own_locking_count()))) {
    if (state.enabled && is_chosen(context)) count_without_frame(LOST_RETURN_MISSED);
    return 0;
  }
  enter(call, context, NULL, IN_REGISTERS);
  return 0;
}

SEC("raw_tp")
int on_span_end(__u64* ctx) {
  const __u64 now_ns = early_clock();
  const struct call call = span_call(ctx);
  if (unlikely(READ_ONCE(*own_locking_count()))) {
    const struct call copy = call;
    return lose_call(&copy, current_context(false));
  }
  leave(call, current_context(false), now_ns, 0, true);
  return 0;
}
