// What every kind of probe does at a call's entry and at its return.
//
// Nearly every call is the only one of a task that has its home slot. enter() and leave() test for
// that with a few instructions, and leave everything else to a function of its own.
#pragma once

#include "core/context.bpf.h"
#include "core/losses.bpf.h"
#include "core/skips.bpf.h"
#include "measure/slow_calls.bpf.h"

// Whether the filters that can change from call to call let a call in this context count.
static __always_inline bool chosen_now(enum context context) {
  if (likely(context == IN_TASK)) return attributes_pass();
  return !filter_names_tasks() && cpu_passes();
}

static __always_inline bool is_chosen(enum context context) {
  return chosen_now(context) && (context != IN_TASK || id_passes(current_task()));
}

static __always_inline void count_without_slot(const struct task_keys* task, __u32 site,
                                               enum loss reason) {
  atomic_add(&state.entered_without_slot, 1);
  count_unframed_call(task, site, reason);
}

// The same for a call of the current task or interrupt.
static __noinline int count_own_without_slot(enum context context, __u32 site, enum loss reason) {
  struct task_keys task = {.context = context};
  if (context == IN_TASK) read_task_keys(&task);
  count_without_slot(&task, site, reason);
  return 0;
}

// Gives the current task or interrupt a slot. Null if it is filtered out, or there is no room.
static __noinline struct slot* admit(enum context context, __u64* found_no_room) {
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
    *found_no_room = true;
  }
  return slot;
}

// Where the call is made. It gives a call of fentry's in an interrupt its `caller`, too.
static __always_inline enum context locate(struct call* call) {
  if (call->kind != SITE_KERNEL && (call->kind != SITE_SPAN || call->probe == BY_TASK))
    return IN_TASK;
  const enum context context = current_context(call->probe == BY_KPROBE);
  if (call->probe == BY_FENTRY) call->caller = interrupted_work(context);
  return context;
}

static __always_inline void fill_frame(struct slot* slot, struct frame* frame,
                                       const struct call* call, bool counts) {
  const __u32 cpu = has(BY_CPU) ? bpf_get_smp_processor_id() : 0;
  frame->stack_pointer = call->stack_pointer;
  frame->origin = call->site | cpu << 16 | call->caller << 32;
  begin_measurements(slot, frame, counts);
  frame->start_ns = counts ? bpf_ktime_get_ns() : FRAME_MUTED;
}

// For a slot that has no frame.
static __always_inline void push_only_frame(struct slot* slot, const struct call* call,
                                            bool counts) {
  slot->entered += counts;
  slot->depth = 1;
  fill_frame(slot, first_frame(slot), call, counts);
}

// False if the call is too deep.
static __always_inline bool push_frame(struct slot* slot, const struct call* call, bool counts) {
  if (counts) slot->entered++;
  slot->counts = counts;  // Through memory, so that the verifier follows make_room() only once.
  struct frame* frame = first_frame(slot);
  if (slot->depth == 0) {
    slot->depth = 1;
  } else {
    frame = make_room(slot, call);
  }
  counts = READ_ONCE(slot->counts);
  if (frame) {
    fill_frame(slot, frame, call, counts);
  } else if (counts) {
    count_unframed_call(&slot->task, call->site, LOST_TOO_DEEP);
  }
  return frame;
}

static __always_inline void release_if_idle(struct slot* slot) {
  if (likely(slot->resident)) return;
  trim_frames(slot);
  if (slot->depth == 0) release_slot(slot);
}

#define reads_arguments() (has(FILE_IO) || has(VALUES))

static __noinline bool take_values_apart(struct slot* slot, __u32 site, const void* arguments,
                                         enum convention convention) {
  return take_values(slot, site, arguments, convention);
}

// Takes what the run needs from the arguments. False if the call is filtered out.
static __always_inline bool read_arguments(struct slot* slot, __u32 site, const void* arguments,
                                           enum convention convention) {
  if (__builtin_constant_p(convention) && convention == NO_ARGUMENTS) {
    if (has(FILE_IO)) *next_io(slot) = NO_IO;
    return !has(FILE_FILTER) && (!has(VALUES) || take_values(slot, site, NULL, NO_ARGUMENTS));
  }
  if (has(FILE_IO) && !read_io(slot, site, arguments, convention)) return false;
  if (!has(VALUES)) return true;
  // Inline, values take stack that the calls below read_io() need: all share 512 bytes.
  return ALLOWED_FEATURES & FEATURE(FILE_IO) ? take_values_apart(slot, site, arguments, convention)
                                             : take_values(slot, site, arguments, convention);
}

// A session takes no return probe for a call that is filtered out, so that needs no frame.
static __noinline bool enter_anywhere(struct call* call, const void* arguments,
                                      enum convention convention) {
  if (!state.enabled) return false;
  const enum context context = locate(call);
  struct slot* slot = find_slot(current_owner(context));
  bool counts = chosen_now(context);
  if (!slot) {
    if (!counts) return false;
    __u64 found_no_room = false;
    slot = admit(context, &found_no_room);
    if (found_no_room) count_own_without_slot(context, call->site, LOST_NO_ROOM);
    if (!slot) return false;
  }
  if (counts && context == IN_TASK) refresh_task_keys(slot);
  if (has(FILE_IO) && resumes_fault(slot, call, arguments, convention)) return true;
  if (counts) counts = read_arguments(slot, call->site, arguments, convention);
  if (counts || call->probe != BY_SESSION) return push_frame(slot, call, counts);
  release_if_idle(slot);
  return false;
}

// What these take dwarfs the slow path, and the verifier would follow it in both.
#define has_fast_path() !has_any(FEATURE(PATH_ARGUMENTS) | FEATURE(SOCKETS) | FEATURE(CALL_STACKS))

// Returns whether the call's return is wanted. `call` comes by value, and is copied for the slow
// path, so that it can stay in registers.
static __always_inline bool enter(struct call call, bool interrupted, const void* arguments,
                                  enum convention convention) {
  struct slot* slot = likely(has_fast_path() && !interrupted && chosen_now(IN_TASK))
                          ? home_with_depth(0, true)
                          : NULL;
  if (unlikely(!slot)) {
    struct call copy = call;
    return enter_anywhere(&copy, arguments, convention);
  }
  refresh_task_keys(slot);
  const bool counts = read_arguments(slot, call.site, arguments, convention);
  if (!counts && call.probe == BY_SESSION) return false;
  push_only_frame(slot, &call, counts);
  return true;
}

// Out of line, or clang works out the counter's address for every call.
static __noinline int count_no_row(void) {
  count_loss(LOST_NO_ROOM);
  return 0;
}

static __always_inline void record(struct slot* slot, struct frame* frame, struct ending ending) {
  if (!settle_call(frame, ending.site, ending.result)) return;
  if (has(DELAYS) && !settle_delay(slot, frame, &ending)) return;
  const __u32* number = row_for(slot, frame, &ending);
  const struct row_ref row = {bpf_map_lookup_elem(&rows, number), number};
  if (unlikely(!row.row)) return (void)count_no_row();
  end_measurements(slot, frame, row, &ending);
  if (unlikely(is_slow(ending.ns))) {
    const struct ending copy = ending;
    keep_slow_call(slot, frame, &copy);
  }
  // end_explain() has worked out the bucket.
  add_to_row(row.row, ending.ns, REQUIRED_FEATURES & FEATURE(EXPLAIN) ? &slot->found : NULL);
}

// The fast clock can step back between CPUs.
static __always_inline __u64 elapsed_ns(__u64 start_ns, __u64 now_ns) {
  __s64 signed_ns = (__s64)(now_ns - start_ns);
  barrier_var(signed_ns);
  return signed_ns & ~(signed_ns >> 63);
}

// The frame is freed before the call is recorded, and counted before it is filled. So while any
// program is half way, the ledger has more entered than accounted for, and user space looks again.
static __always_inline void end_call_at(__u64 now_ns, struct slot* slot, struct frame* frame,
                                        __u32 index, bool innermost, __u32 site, __s64 result) {
  if (innermost) slot->depth = index;
  const __u64 start_ns = frame->start_ns;
  frame->start_ns = FRAME_FREE;
  if (likely((__s64)start_ns > FRAME_MUTED)) {
    const __u64 ns = elapsed_ns(start_ns, now_ns);
    record(
        slot, frame,
        (struct ending){
            .start_ns = start_ns, .ns = ns, .result = result, .site = site, .frame_index = index});
  } else if (start_ns & FRAME_IN_DOUBT) {
    slot->unbilled = index + 1;
    bill_retired(slot);
    count_loss(LOST_RETURN_MISSED);
  }
}

#define end_call(...) end_call_at(bpf_ktime_get_ns(), __VA_ARGS__)

// Ends the call that has the frame at `index`.
static __always_inline void finish(struct slot* slot, struct frame* frame, __u32 index,
                                   const struct call* call, __s64 result) {
  if (has(FILE_IO) && fault_will_resume(frame, call, &result)) return;
  end_call(slot, frame, index, index + 1 == slot->depth, call->site, result);
  release_if_idle(slot);
}

// False if the slot knows nothing of the call.
static __always_inline bool leave_slot(struct slot* slot, struct call* call, __s64 result) {
  slot->found = slot->depth - 1;
  const struct frame* top = frame_at(slot, READ_ONCE(slot->found));
  if (!top || top->start_ns == FRAME_FREE || !is_same_call(top, call)) unwind_to(slot, call);
  const __u32 index = READ_ONCE(slot->found);
  struct frame* frame = frame_at(slot, index);
  if (frame) {
    if (call->kind == SITE_SYSCALL || call->kind == SITE_SPAN) call->site = frame->site;
    finish(slot, frame, index, call, result);
    return true;
  }
  if (slot->depth >= settings.max_depth) return true;  // Its entry was too deep.
  release_if_idle(slot);
  return false;
}

static __always_inline void count_unmatched(__u32 site) {
  atomic_add(&state.unmatched_returns, 1);
  if (has(SPANS)) atomic_add(&tally_of(site)->unmatched_ends, site_at(site)->kind == SITE_SPAN);
}

// `used` makes clang return the 0. It would else leave a pointer to the stack in its place, which
// verifiers refuse.
static __noinline __attribute__((used)) int leave_anywhere(struct call* call, __s64 result,
                                                           bool expected) {
  if (!state.enabled) return 0;
  const enum context context = locate(call);
  struct slot* slot = find_slot(current_owner(context));
  if (slot && leave_slot(slot, call, result)) return 0;
  // A new task returns from fork too, and other system calls pass as one that changes its number.
  if (call->kind == SITE_SYSCALL &&
      (call->site == SYSCALL_ALIAS - 1 ||
       (site_at(call->site)->flags & SITE_RETURNS_TWICE && result == 0)))
    return 0;
  if (!expected || !is_chosen(context)) return 0;
  count_unmatched(call->site);
  if (has(DELAYS) && call->kind == SITE_SYSCALL) report_earlier_return();
  return 0;
}

// `expected`: a return with no frame is worth counting.
static __always_inline void leave(struct call call, bool interrupted, __s64 result, bool expected) {
  // An address on a kernel stack is one task's, so a frame that matches shows the owner too.
  struct slot* slot =
      likely(has_fast_path() && !interrupted) ? home_with_depth(1, call.kind != SITE_KERNEL) : NULL;
  struct frame* frame = slot ? first_frame(slot) : NULL;
  if (unlikely(!slot || !is_same_call(frame, &call) || (has(FILE_IO) && is_fault(&call)))) {
    struct call copy = call;
    leave_anywhere(&copy, result, expected);
    return;
  }
  end_call(slot, frame, 0, true, call.kind == SITE_SPAN ? frame->site : call.site, result);
}

// Counts a call as lost, because its end cannot be timed.
static __noinline int lose_call(const struct call* call, enum context context) {
  struct slot* slot = state.enabled ? find_slot(current_owner(context)) : NULL;
  if (!slot) return 0;
  const __u32 index = find_frame(slot, call);
  struct frame* frame = frame_at(slot, index);
  if (!frame) return 0;
  retire(slot, frame, index, true);
  bill_retired(slot);
  trim_frames(slot);
  release_if_idle(slot);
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
  if (has(RUNQ)) drop_owner(ctx[0] + RUNQ_OWNER_OFFSET);
  return 0;
}
