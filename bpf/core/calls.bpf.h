// The hot path: what every kind of probe does at a call's entry and at its return.
#pragma once

#include "core/frames.bpf.h"
#include "core/keys.bpf.h"
#include "core/slots.bpf.h"
#include "measure/cells.bpf.h"
#include "measure/file_io.bpf.h"
#include "measure/slow_calls.bpf.h"

static __always_inline bool chosen_now(enum context context) {
  if (likely(context == IN_TASK)) return attributes_pass(current_task());
  return !filter_names_tasks() && cpu_passes();
}

static __always_inline bool is_chosen(enum context context) {
  return chosen_now(context) && (context != IN_TASK || id_passes(current_task()));
}

static __always_inline void count_without_frame(enum loss reason) {
  atomic_add(&state.entered_without_slot, 1);
  count_loss(reason);
}

static __always_inline void count_no_slot(void) {
  count_without_frame(LOST_NO_ROOM);
}

static __noinline struct thread* admit(enum context context) {
  bool may_reside = true;
  if (context == IN_TASK) {
    struct task_struct* task = current_task();
    if (!id_passes(task)) return NULL;
    may_reside = !(current_field(task, flags) & PF_EXITING);
  }
  struct thread* thread = claim_thread(current_owner(context), may_reside);
  if (thread) {
    thread->key.context = context;
  } else {
    count_no_slot();
  }
  return thread;
}

// `call` comes by value, and is copied for the slow paths, so that it can stay in registers.
static __always_inline void push_frame(struct thread* thread, struct call call, bool counts) {
  if (counts) thread->entered++;
  struct frame* frame = first_frame(thread);
  if (likely(thread->depth == 0)) {
    thread->depth = 1;
  } else {
    const struct call copy = call;
    frame = make_room(thread, &copy);
  }
  if (unlikely(!frame)) {
    if (counts) count_loss(LOST_TOO_DEEP);
    return;
  }
  frame->mark = call.mark;
  frame->site = call.site;
  if (call.kind == SITE_USER) {
    frame->caller = call.caller;
    frame->handing_over = frame->jumped_away = false;
  }
  if (rarely(settings.by & BY_CPU)) frame->cpu = bpf_get_smp_processor_id();
  if (rarely(settings.self_time)) frame->nested_ns = 0;
  if (rarely(settings.io)) *io_of(frame) = thread->next_io;
  if (rarely(settings.explain) && counts && call.kind != SITE_REQUEST) begin_times(thread, frame);
  frame->start_ns = counts ? bpf_ktime_get_ns() : FRAME_MUTED;
}

static __always_inline void enter(struct call call, enum context context, const void* arguments,
                                  enum convention convention) {
  if (unlikely(!state.enabled)) return;
  struct thread* thread = find_thread(current_owner(context));
  bool counts = chosen_now(context);
  if (unlikely(!thread)) {
    if (!counts) return;
    thread = admit(context);
    if (!thread) return;
  }
  if (likely(counts && context == IN_TASK)) refresh_key(thread);
  if (rarely(settings.io) && resumes_fault(thread, call, arguments, convention)) return;
  if (rarely(settings.io) && counts) counts = read_io(thread, call.site, arguments, convention);
  push_frame(thread, call, counts);
}

static __always_inline void record(struct thread* thread, struct frame* frame, __u32 index,
                                   struct ending ending) {
  const __u64* number = row_for(thread, frame, ending.site, ending.result);
  struct row* row = bpf_map_lookup_elem(&rows, number);
  if (unlikely(!row)) return count_loss(LOST_NO_ROOM);
  const __u64 ns = ending.ns;
  if (rarely(settings.self_time)) {
    struct frame* outer = frame_at(thread, (__u64)index - 1);
    if (outer) outer->nested_ns += ns;
    // After a tail call both end at one instruction, and the caller's probe may run first.
    const struct frame* inner =
        index + 1 < thread->depth ? frame_at(thread, (__u64)index + 1) : NULL;
    if (inner && inner->start_ns > FRAME_MUTED)
      frame->nested_ns += ending.start_ns + ns - inner->start_ns;
    if (ns > frame->nested_ns) atomic_add(&row->self_ns, ns - frame->nested_ns);
  }
  if (rarely(settings.count_bytes) && ending.result > 0 &&
      site_at(ending.site)->flags & SITE_RETURNS_BYTES) {
    atomic_add(&row->bytes, ending.result);
  }
  if (rarely(settings.explain) && site_at(ending.site)->kind != SITE_REQUEST) {
    end_times(thread, frame, ns);
    add_to_cell(frame, (__u32)*number, ns);
  }
  if (unlikely(is_slow(ns))) {
    const struct ending copy = ending;
    keep_slow_call(thread, frame, &copy);
  }
  add_to_row(row, ns);
}

// The frame is freed before the call is recorded, and counted before it is filled. So while any
// program is half way, the ledger has more entered than accounted for, and user space looks again.
static __always_inline void finish(struct thread* thread, struct frame* frame, __u32 index,
                                   __u32 site, __u64 now_ns, __s64 result) {
  const __u64 start_ns = frame->start_ns;
  frame->start_ns = FRAME_FREE;
  if (likely(index + 1 == thread->depth)) thread->depth = index;
  if (likely(start_ns > FRAME_MUTED)) {
    __s64 signed_ns = (__s64)(now_ns - start_ns);
    barrier_var(signed_ns);
    const __u64 ns = signed_ns & ~(signed_ns >> 63);  // The fast clock can step back between CPUs.
    record(thread, frame, index,
           (struct ending){.start_ns = start_ns, .ns = ns, .result = result, .site = site});
  }
  if (unlikely(!thread->resident)) {
    trim_frames(thread);
    if (thread->depth == 0) release_thread(thread);
  }
}

static __noinline int count_unmatched(const struct thread* thread, enum context context) {
  if (thread && thread->depth >= settings.max_depth) return 0;  // Its entry was too deep.
  if (is_chosen(context)) atomic_add(&state.unmatched_returns, 1);
  return 0;
}

// Reads the clock first, unless most returns are of no interest.
static __always_inline __u64 early_clock(void) {
  return settings.filtered ? 0 : bpf_ktime_get_ns();
}

// `expected`: a return with no frame is worth counting.
static __always_inline void leave(struct call call, enum context context, __u64 now_ns,
                                  __s64 result, bool expected) {
  if (unlikely(!state.enabled)) return;
  struct thread* thread = find_thread(current_owner(context));
  if (unlikely(!thread)) {
    if (expected) count_unmatched(NULL, context);
    return;
  }
  if (settings.filtered) now_ns = bpf_ktime_get_ns();

  __u32 index = thread->depth - 1;
  struct frame* frame = frame_at(thread, index);
  if (unlikely(!frame || frame->start_ns == FRAME_FREE || !is_same_call(frame, &call))) {
    const struct call copy = call;
    index = unwind_to(thread, &copy);
    frame = frame_at(thread, index);
    if (!frame) {
      if (expected) count_unmatched(thread, context);
      return;
    }
    if (call.kind == SITE_SYSCALL) call.site = frame->site;
  }
  if (rarely(settings.io) && fault_will_resume(frame, call, &result)) return;
  finish(thread, frame, index, call.site, now_ns, result);
}

// For a call whose end will not be timed.
static __noinline int lose_call(const struct call* call, enum context context) {
  struct thread* thread = state.enabled ? find_thread(current_owner(context)) : NULL;
  struct frame* frame = thread ? frame_at(thread, find_frame(thread, call)) : NULL;
  if (!frame) return 0;
  retire(frame, true);
  trim_frames(thread);
  if (!thread->resident && thread->depth == 0) release_thread(thread);
  return 0;
}

static __always_inline void drop_owner(__u64 owner) {
  if (!state.enabled) return;
  struct thread* thread = find_thread(owner);
  if (!thread) return;
  retire_all(thread);
  release_thread(thread);
}

SEC("raw_tp/sched_process_exit")
int on_exit(__u64* ctx) {
  drop_owner(ctx[0]);
  return 0;
}

// A dying task makes calls after the tracepoint above, and its last ones never return.
SEC("raw_tp/sched_process_free")
int on_free(__u64* ctx) {
  drop_owner(ctx[0]);
  return 0;
}
