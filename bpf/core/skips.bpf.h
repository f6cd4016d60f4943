// What is done about the programs that the kernel skips.
//
// The kernel does not start a program on a CPU where that program is unfinished: a task has been
// preempted in it, or an interrupt has landed in it. It also skips the programs of kprobes and of
// perf's tracepoints while a task is preempted in a map system call. A skipped return that is
// followed by a skipped entry would make one sample of two calls.
#pragma once

#include "core/frames.bpf.h"
#include "core/slots.bpf.h"

// A task that is preempted in a program or in a map system call is pinned to its CPU.
static __always_inline bool is_another_task_pinned(struct task_struct* task) {
  if (!bpf_core_field_exists(task->migration_disabled) ||
      !bpf_core_field_exists(task->se.cfs_rq->rq))
    return false;
  const __u32 own = BPF_CORE_READ(task, migration_disabled) != 0;
  return BPF_CORE_READ(task, se.cfs_rq, rq, nr_pinned) > own;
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
  if (!slot || !is_another_task_pinned((struct task_struct*)ctx[1])) return 0;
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
  if (context == IN_TASK) return 0;
  __u64 hash = bpf_get_current_task();
#pragma nounroll
  for (__u32 level = IN_TASK; level < IN_NMI && level < context; level++) {
    const __u64 owner = current_owner(level);
    const struct slot* slot = home_of(owner);
    if (slot && slot->owner == owner) hash = mix(mix(hash, slot->entered), slot->depth);
  }
  return scramble(hash) >> 32 | 1;
}

// A relay is RELAY_COPIES copies of one program on one tracepoint, of which the first that the
// kernel runs does the work. An event is lost only if a task is preempted in every one of them.
// Each copy leaves a note for the next. If another task overwrites it the work is done twice, so
// that must do no harm.
enum { RELAY_NOTE_BITS = 10 };
__u64 relay_notes[1 << RELAY_NOTE_BITS] = {};

// `event` tells one event of the current task from others that interrupt it.
static __always_inline bool is_done_by_earlier_copy(__u64 event) {
  const __u64 copy = patched_cookie() >> COOKIE_NUMBER_SHIFT;
  if (copy == 0) return false;  // It is not in a relay.
  const __u64 hash = scramble(scramble(bpf_get_current_task()) + event);
  __u64* note = &relay_notes[hash >> (64 - RELAY_NOTE_BITS)];
  const bool done = *note - hash < copy;
  *note = hash + copy;
  return done;
}
