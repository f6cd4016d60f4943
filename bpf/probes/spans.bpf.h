// From one tracepoint to another, in one thread.
#pragma once

#include "core/calls.bpf.h"
#include "core/kernel_locks.bpf.h"

static __always_inline struct call raw_span_call(const __u64* arguments) {
  struct call call = {.site = site_of(patched_cookie()), .kind = SITE_SPAN};
  if (site_at(call.site)->flags & SITE_KEYED_BY_ARGUMENT) call.subject = arguments[0];
  return call;
}

static __always_inline struct call perf_span_call(const char* record) {
  struct call call = {.site = site_of(patched_cookie()), .kind = SITE_SPAN};
  if (site_at(call.site)->flags & SITE_KEYED_BY_ARGUMENT)
    call.subject = read_word(record + (patched_cookie() >> COOKIE_NUMBER_SHIFT));
  return call;
}

static __always_inline void begin_span(struct call call, const void* arguments,
                                       enum convention convention) {
  if (site_at(call.site)->flags & SITE_REPEATS_BEGIN) {
    struct slot* slot = find_slot(current_owner(current_context(false)));
    const struct call copy = call;
    if (slot && find_frame(slot, &copy) != NO_FRAME) return;
  }
  // A frame would stay open if this is inside end_span(), which the kernel does not run twice.
  if (likely(!READ_ONCE(*own_locking_count()))) {
    enter(call, seems_interrupted(), arguments, convention);
    return;
  }
  const enum context context = current_context(false);
  if (state.enabled && is_chosen(context))
    count_own_without_slot(context, call.site, LOST_RETURN_MISSED);
}

static __always_inline void end_span(struct call call) {
  if (likely(!READ_ONCE(*own_locking_count()))) {
    leave(call, seems_interrupted(), 0, true);
  } else {
    const struct call copy = call;
    lose_call(&copy, current_context(false));
  }
}

SEC("raw_tp")
int on_span_begin(__u64* ctx) {
  if (is_done_by_earlier_copy(RELAY_BEGIN, current_context(false))) return 0;
  if (!is_ruled_out()) begin_span(raw_span_call(ctx), ctx, IN_TRACEPOINT);
  return 0;
}

SEC("raw_tp")
int on_span_end(__u64* ctx) {
  if (is_done_by_earlier_copy(RELAY_END, current_context(false))) return 0;
  if (!is_ruled_out()) end_span(raw_span_call(ctx));
  return 0;
}

// The same through perf, as for system calls, where the programs above could be preempted.

SEC("tracepoint")
int on_perf_span_begin(void* record) {
  if (!is_ruled_out()) begin_span(perf_span_call(record), NULL, NO_ARGUMENTS);
  return 1;
}

SEC("tracepoint")
int on_perf_span_end(void* record) {
  if (!is_ruled_out()) end_span(perf_span_call(record));
  return 1;
}
