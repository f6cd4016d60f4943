// What is done about the programs that the kernel skips.
//
// The kernel does not start a program on a CPU where that program is unfinished: a task has been
// preempted in it, or an interrupt has landed in it. It also skips the programs of kprobes and of
// perf's tracepoints while a task is preempted in a map system call. A skipped return that is
// followed by a skipped entry would make one sample of two calls.
#pragma once

#include "core/frames.bpf.h"
#include "core/kernel_locks.bpf.h"
#include "core/slots.bpf.h"

// How many tasks besides this one are pinned to the CPU, as is each that has been preempted in a
// program or in a map system call.
static __always_inline __u32 others_pinned(struct task_struct* task) {
  if (!bpf_core_field_exists(task->migration_disabled) ||
      !bpf_core_field_exists(task->se.cfs_rq->rq))
    return 0;
  const __u32 own = BPF_CORE_READ(task, migration_disabled) != 0;
  const __u32 all = BPF_CORE_READ(task, se.cfs_rq, rq, nr_pinned);
  return all > own ? all - own : 0;
}

// Whoever makes the kernel skip a task's return stays preempted for as long as that task runs. So
// the task leaves the CPU before any later return of its can be seen, and its calls are put in
// doubt then. They keep their frames, since the task may be in the middle of a program itself.
SEC("raw_tp/sched_switch")
int doubt_calls(__u64* ctx) {
  // The cookie has the flags that the run's sites have.
  __u32 flags = patched_cookie();
  if (flags & SITE_SKIPPED_BY_MAP_CALLS &&
      *(const int*)bpf_this_cpu_ptr((void*)patch_point(PATCH_PROGRAMS_ACTIVE)) == 0)
    flags &= ~SITE_SKIPPED_BY_MAP_CALLS;
  struct slot* slot = flags ? slot_in_call(ctx[1]) : NULL;
  const __u32 pinned = slot ? others_pinned((struct task_struct*)ctx[1]) : 0;
  if (pinned == 0) return 0;
  if (pinned < RELAY_COPIES) flags &= ~SITE_SKIPPED_IN_RELAY;
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < slot->depth; i++) {
    struct frame* frame = frame_at(slot, i);
    if (frame && frame->start_ns > FRAME_MUTED && site_at(frame->site)->flags & flags)
      frame->start_ns |= FRAME_IN_DOUBT;
  }
  return 0;
}

// Two interrupts have the same stack addresses. If one lands in an fexit program and the next in
// the fentry program, what they have landed on has moved on in between, and this tells them apart.
// It is 0 in a task.
static __noinline __u32 interrupted_work(enum context context) {
  __u64 hash = bpf_get_current_task();
#pragma nounroll
  for (__u32 level = IN_TASK; level < IN_NMI && level < context; level++) {
    const __u64 owner = current_owner(level);
    const struct slot* slot = home_of(owner);
    if (slot && slot->owner == owner) hash = mix(mix(hash, slot->entered), slot->depth);
  }
  // The verifier cannot see through this, and so follows one answer instead of two.
  return (hash ^ bpf_get_current_task()) >> 32;
}

// A relay is several copies of one program on one tracepoint, of which the first that the
// kernel runs does the work. An event is lost only if a task is preempted in every one of them.
enum relay { RELAY_BEGIN, RELAY_END, RELAY_SUBMIT, RELAY_COUNT };

// The number of the copy that has run last, in a task and in the interrupts on top of it.
struct relay_notes {
  __u8 last[IN_UNKNOWN][RELAY_COUNT];
};

struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct relay_notes);
} relay_notes SEC(".maps");

static __noinline bool take_note(__u32 copy, enum relay relay, __u64 context) {
  struct relay_notes* notes = with_kernel_lock(bpf_task_storage_get(
      &relay_notes, bpf_get_current_task_btf(), NULL, BPF_LOCAL_STORAGE_GET_F_CREATE));
  barrier_var(context);
  if (!notes || context >= IN_UNKNOWN) return copy > 1;
  const __u32 last = notes->last[context][relay];
  notes->last[context][relay] = copy;
  if (last != 0 && last < copy) return true;
  if (copy > 1) atomic_add(&state.relay_rescues, 1);
  return false;
}

// A program that may be in a relay asks this before all else. Its copies count from 1.
#define is_done_by_earlier_copy(relay, context)                 \
  ({                                                            \
    const __u32 copy = patched_cookie() >> COOKIE_NUMBER_SHIFT; \
    copy != 0 && take_note(copy, relay, context);               \
  })
