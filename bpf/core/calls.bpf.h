// The hot path: what every kind of probe does at a call's entry and at its return.
#pragma once

#include "core/keys.bpf.h"
#include "measure/slow_calls.bpf.h"

// Whether the filters that can change from call to call let a call in this context count.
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

// Gives the current task or interrupt a slot. Null if it is filtered out, or there is no room.
static __noinline struct slot* admit(enum context context) {
  bool may_reside = true;
  if (context == IN_TASK) {
    struct task_struct* task = current_task();
    if (!id_passes(task)) return NULL;
    may_reside = !(current_field(task, flags) & PF_EXITING);
  }
  struct slot* slot = claim_slot(current_owner(context), may_reside);
  if (slot) {
    slot->task.context = context;
  } else {
    count_no_slot();
  }
  return slot;
}

// `call` comes by value, and is copied for the slow paths, so that it can stay in registers.
static __always_inline void push_frame(struct slot* slot, struct call call, bool counts) {
  if (counts) slot->entered++;
  struct frame* frame = first_frame(slot);
  if (likely(slot->depth == 0)) {
    slot->depth = 1;
  } else {
    const struct call copy = call;
    frame = make_room(slot, &copy);
  }
  if (unlikely(!frame)) {
    if (counts) count_loss(LOST_TOO_DEEP);
    return;
  }
  frame->stack_pointer = call.stack_pointer;
  frame->site = call.site;
  if (call.kind == SITE_USER) {
    frame->caller = call.caller;
    frame->handing_over = frame->jumped_away = false;
  }
  if (has(BY_CPU)) frame->cpu = bpf_get_smp_processor_id();
  begin_measurements(slot, frame, counts);
  frame->start_ns = counts ? bpf_ktime_get_ns() : FRAME_MUTED;
}

static __always_inline void enter(struct call call, enum context context, const void* arguments,
                                  enum convention convention) {
  if (unlikely(!state.enabled)) return;
  struct slot* slot = find_slot(current_owner(context));
  bool counts = chosen_now(context);
  if (unlikely(!slot)) {
    if (!counts) return;
    slot = admit(context);
    if (!slot) return;
  }
  if (likely(counts && context == IN_TASK)) refresh_task_keys(slot);
  if (has(FILE_IO) && resumes_fault(slot, call, arguments, convention)) return;
  if (has(FILE_IO) && counts) counts = read_io(slot, call.site, arguments, convention);
  push_frame(slot, call, counts);
}

static __always_inline void record(struct slot* slot, struct frame* frame, struct ending ending) {
  const __u64* number = row_for(slot, frame, &ending);
  const struct row_ref row = {bpf_map_lookup_elem(&rows, number), number};
  if (unlikely(!row.row)) return count_loss(LOST_NO_ROOM);
  end_measurements(slot, frame, row, &ending);
  if (unlikely(is_slow(ending.ns))) {
    const struct ending copy = ending;
    keep_slow_call(slot, frame, &copy);
  }
  add_to_row(row.row, ending.ns);
}

// The frame is freed before the call is recorded, and counted before it is filled. So while any
// program is half way, the ledger has more entered than accounted for, and user space looks again.
static __always_inline void finish(struct slot* slot, struct frame* frame, __u32 index, __u32 site,
                                   __u64 now_ns, __s64 result) {
  const __u64 start_ns = frame->start_ns;
  frame->start_ns = FRAME_FREE;
  if (likely(index + 1 == slot->depth)) slot->depth = index;
  if (likely(start_ns > FRAME_MUTED)) {
    __s64 signed_ns = (__s64)(now_ns - start_ns);
    barrier_var(signed_ns);
    const __u64 ns = signed_ns & ~(signed_ns >> 63);  // The fast clock can step back between CPUs.
    record(
        slot, frame,
        (struct ending){
            .start_ns = start_ns, .ns = ns, .result = result, .site = site, .frame_index = index});
  }
  if (unlikely(!slot->resident)) {
    trim_frames(slot);
    if (slot->depth == 0) release_slot(slot);
  }
}

static __noinline int count_unmatched(const struct slot* slot, enum context context) {
  if (slot && slot->depth >= settings.max_depth) return 0;  // Its entry was too deep.
  if (is_chosen(context)) atomic_add(&state.unmatched_returns, 1);
  return 0;
}

// Reads the clock first, unless most returns are of no interest.
static __always_inline __u64 early_clock(void) {
  return has(LATE_CLOCK) ? 0 : bpf_ktime_get_ns();
}

// `expected`: a return with no frame is worth counting.
static __always_inline void leave(struct call call, enum context context, __u64 now_ns,
                                  __s64 result, bool expected) {
  if (unlikely(!state.enabled)) return;
  struct slot* slot = find_slot(current_owner(context));
  if (unlikely(!slot)) {
    if (expected) count_unmatched(NULL, context);
    return;
  }
  if (has(LATE_CLOCK)) now_ns = bpf_ktime_get_ns();

  __u32 index = slot->depth - 1;
  struct frame* frame = frame_at(slot, index);
  if (unlikely(!frame || frame->start_ns == FRAME_FREE || !is_same_call(frame, &call))) {
    const struct call copy = call;
    index = unwind_to(slot, &copy);
    frame = frame_at(slot, index);
    if (!frame) {
      if (expected) count_unmatched(slot, context);
      return;
    }
    if (call.kind == SITE_SYSCALL) call.site = frame->site;
  }
  if (has(FILE_IO) && fault_will_resume(frame, call, &result)) return;
  finish(slot, frame, index, call.site, now_ns, result);
}

// Counts a call as lost, because its end cannot be timed.
static __noinline int lose_call(const struct call* call, enum context context) {
  struct slot* slot = state.enabled ? find_slot(current_owner(context)) : NULL;
  struct frame* frame = slot ? frame_at(slot, find_frame(slot, call)) : NULL;
  if (!frame) return 0;
  retire(frame, true);
  trim_frames(slot);
  if (!slot->resident && slot->depth == 0) release_slot(slot);
  return 0;
}

// Frees the slot of an owner that is gone, and counts its open calls as lost.
static __always_inline void drop_owner(__u64 owner) {
  if (!state.enabled) return;
  struct slot* slot = find_slot(owner);
  if (!slot) return;
  retire_all(slot);
  release_slot(slot);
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
