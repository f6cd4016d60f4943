// Follows a thread that is in a traced call off the CPU, and for --explain through interrupts too.
#pragma once

#include "core/context.bpf.h"
#include "measure/goroutines.bpf.h"
#include "measure/idleness.bpf.h"
#include "measure/neighbours.bpf.h"
#include "measure/quota.bpf.h"

// The interrupts that a CPU is serving. A hard one can come on top of a soft one.
enum { SOFT, HARD };

struct serving {
  __u64 since_ns[2];
  struct actor actor[2];
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct serving);
} serving SEC(".maps");

static __always_inline struct serving* this_cpu_serving(void) {
  const __u32 only = 0;
  return bpf_map_lookup_elem(&serving, &only);
}

static __always_inline struct actor* begin_interrupt(int level, enum actor_kind kind,
                                                     __u32 number) {
  struct serving* cpu = this_cpu_serving();
  if (!cpu) return NULL;
  cpu->actor[level] = (struct actor){.kind = kind, .number = number};
  cpu->since_ns[level] = bpf_ktime_get_ns();
  return &cpu->actor[level];
}

static __always_inline int end_interrupt(int level) {
  struct serving* cpu = this_cpu_serving();
  if (!cpu) return 0;
  const __u64 since_ns = cpu->since_ns[level];
  const bool outermost = level == SOFT || !cpu->since_ns[SOFT];
  if (since_ns && outermost) {
    for_calls_on(bpf_get_current_task(), slot,
                 add_time_away(slot, INTERRUPTED, bpf_ktime_get_ns() - since_ns, 0));
  }
  cpu->since_ns[level] = 0;
  return 0;
}

SEC("raw_tp/irq_handler_entry")
int on_irq_entry(__u64* ctx) {
  struct actor* actor = begin_interrupt(HARD, ACTOR_IRQ, 0);
  if (actor) {
    bpf_probe_read_kernel_str(actor->name, sizeof actor->name,
                              BPF_CORE_READ((struct irqaction*)ctx[1], name));
  }
  return 0;
}

// x86's timer and the interrupts between CPUs have tracepoints of their own. The cookie says which.
SEC("raw_tp")
int on_vector_entry(void) {
  begin_interrupt(HARD, ACTOR_VECTOR, patched_cookie());
  return 0;
}

SEC("raw_tp/irq_handler_exit")
int on_irq_exit(void) {
  return end_interrupt(HARD);
}

SEC("raw_tp/softirq_entry")
int on_softirq_entry(__u64* ctx) {
  begin_interrupt(SOFT, ACTOR_SOFTIRQ, ctx[0]);
  return 0;
}

SEC("raw_tp/softirq_exit")
int on_softirq_exit(void) {
  return end_interrupt(SOFT);
}

static __always_inline void describe_current_task(struct actor* actor, bool with_ids) {
  struct task_struct* task = current_task();
  const bool idle = raw_tid(task) == 0;
  *actor = (struct actor){.kind = idle ? ACTOR_IDLE : ACTOR_TASK};
  if (idle) return;
  current_comm(task, actor->name);
  if (!with_ids) return;
  actor->pid = current_pid(task);
  actor->tid = current_tid(task);
}

// This runs where the waker does. An interrupt is never taken for the task that it landed on.
static __noinline int note_waker(struct slot* slot) {
  const struct serving* cpu = this_cpu_serving();
  if (!cpu) return 0;
  struct thread_times* times = times_of(slot);
  times->woken_at_ns = bpf_ktime_get_ns();
  if (cpu->since_ns[HARD]) {
    times->wait.actor = cpu->actor[HARD];
  } else if (cpu->since_ns[SOFT]) {
    times->wait.actor = cpu->actor[SOFT];
  } else if (current_context(false) != IN_TASK) {
    times->wait.actor = (struct actor){.kind = ACTOR_IRQ};
  } else {
    describe_current_task(&times->wait.actor, true);
  }
  return 0;
}

// `times` is null if the woken task is in no traced call.
static __noinline __u32 note_holder(__u64* ctx, const struct thread_times* times) {
  const __u64 lock = passed_lock(ctx[0], times ? &times->wait : NULL);
  if (!lock || current_context(false) != IN_TASK) return 0;
  struct off_cpu holder = {};
  describe_current_task(&holder.actor, true);
  // Through memory, so that the verifier follows the rest only once.
  volatile __u64 asleep_ns = times ? times->off_since_ns : 0;
  return pass_lock(ctx, lock, asleep_ns, &holder);
}

SEC("raw_tp/sched_waking")
int on_waking(__u64* ctx) {
  if (!state.enabled) return 0;
  struct thread_times* times = NULL;
  for_calls_on(ctx[0], slot, (note_waker(slot), times = times_of(slot)));
  const __u32 holder = note_holder(ctx, times);
  if (holder) for_calls_on(ctx[0], slot, times_of(slot)->wait.holder = holder);
  return 0;
}

// Only now is it known on which CPU the task will wait.
SEC("raw_tp/sched_wakeup")
int on_wakeup(__u64* ctx) {
  for_calls_on(ctx[0], slot, note_run_queue(&times_of(slot)->queue, ctx[0]));
  return 0;
}

static __always_inline __u32 current_state(struct task_struct* task) {
  struct task_struct___before_5_14* old = (void*)task;
  return bpf_core_field_exists(old->state) ? (__u32)current_field(old, state)
                                           : current_field(task, __state);
}

// What the current task will be doing once it has left the CPU.
static __always_inline enum activity current_activity(bool preempted) {
  struct task_struct* task = current_task();
  const __u32 run_state = current_state(task);
  if (preempted || run_state == 0) return IN_RUNQUEUE;
  // A waker on another CPU has overwritten the state already, but not what the scheduler noted.
  if (run_state == TASK_WAKING && bpf_core_field_exists(task->sched_contributes_to_load))
    return BPF_CORE_READ_BITFIELD_PROBED(task, sched_contributes_to_load) ? BLOCKED : SLEEPING;
  return (run_state & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)) == TASK_UNINTERRUPTIBLE ? BLOCKED
                                                                                    : SLEEPING;
}

// Bills a wait to each call of the slot.
static __always_inline void add_wait(struct slot* slot, struct off_cpu* wait,
                                     enum activity activity, __u64 ns, bool ends_switch) {
  if (has(EXPLAIN)) return add_to_frames(slot, wait, activity, ns, ends_switch);
  wait->activity = activity;
  add_to_delays(slot, wait, ns);
}

// With --runq, the delays in calls leave the wait for a CPU to that.
#define blames_in_calls() (has(EXPLAIN) || !has(RUNQ))

static __always_inline void blame_for_queue(struct off_cpu* wait, __u64 task,
                                            const struct queue_times* queue, __u64 ready_ns,
                                            __u64 now_ns) {
  set_object(wait, OBJECT_CGROUP,
             blame_neighbour((struct task_struct*)task, (struct cfs_rq*)queue->run_queue, ready_ns,
                             now_ns, &wait->actor));
}

static __always_inline void add_wait_for_cpu(struct slot* slot, __u64 task, __u64 ready_ns,
                                             __u64 now_ns) {
  const struct queue_times* queue = &times_of(slot)->queue;
  struct off_cpu queued = {};
  __u64 ns = now_ns - ready_ns;
  if (!task || !blames_in_calls()) {
    queued.actor.kind = ACTOR_UNKNOWN;
  } else if (ns < LONG_TURN_NS) {
    describe_current_task(&queued.actor, false);
  } else {
    const __u64 throttled = throttled_part(queue, ns, &queued);
    if (throttled) add_wait(slot, &queued, IN_RUNQUEUE, throttled, false);
    ns -= throttled;
    blame_for_queue(&queued, task, queue, now_ns - ns, now_ns);
  }
  add_wait(slot, &queued, IN_RUNQUEUE, ns, true);
}

// `task` is 0 for a switch that was not seen when it happened. It takes the slot by its owner, and
// is global, so that the verifier follows it once.
__noinline int switch_in(__u64 owner, __u64 task, __u64 now_ns) {
  barrier_var(task);  // In a build that has no use for it, clang would pass none.
  struct slot* slot = follows_waits() ? find_slot(owner) : NULL;
  if (!slot) return 0;
  struct thread_times* times = times_of(slot);
  __u64 ready_ns = times->off_since_ns;
  if (ready_ns == 0) return 0;
  if (now_ns < ready_ns) now_ns = ready_ns;  // The fast clock can step back between CPUs.
  if (times->off_activity != IN_RUNQUEUE) {
    // A wake-up can come just before the switch that it ends.
    __u64 woken_ns = times->woken_at_ns;
    if (woken_ns == 0) times->wait.actor = (struct actor){.kind = ACTOR_UNKNOWN};
    if (woken_ns == 0 || woken_ns > now_ns) woken_ns = now_ns;
    if (woken_ns > ready_ns) ready_ns = woken_ns;
    add_wait(slot, &times->wait, times->off_activity, ready_ns - times->off_since_ns, false);
  }
  add_wait_for_cpu(slot, task, ready_ns, now_ns);
  times->off_since_ns = times->woken_at_ns = times->queue.run_queue = 0;
  times->wait.object = times->wait.object_kind = times->wait.holder = 0;
  return 0;
}

// For when the kernel has not reported the switch that gave the current task its CPU. While the
// task leaves it, the scheduler's own statistics say how long ago that was. All ones if they do
// not.
static __always_inline __u64 present_turn_ns(void) {
  struct task_struct* task = (struct task_struct*)bpf_get_current_task();
  if (!bpf_core_field_exists(task->sched_info) || !bpf_core_field_exists(task->se.cfs_rq))
    return ~0ULL;
  return BPF_CORE_READ(task, se.cfs_rq, rq, clock) - BPF_CORE_READ(task, sched_info.last_arrival);
}

static __noinline int make_up_switch_in(struct slot* slot, __u64 now_ns) {
  const __u64 ran_ns = present_turn_ns();
  if (ran_ns > now_ns - times_of(slot)->off_since_ns) return doubt_times(slot, NULL);
  return switch_in(slot->owner, 0, now_ns - ran_ns);
}

// Notes that the innermost call has left the CPU, and returns the type of its file.
static __noinline __u32 mark_innermost(struct slot* slot) {
  struct frame* frame = frame_at(slot, (__u64)slot->depth - 1);
  if (!frame) return TYPE_NONE;
  frame_times_of(frame)->switches |= FRAME_WAS_AWAY;
  return io_of(frame)->file_type;
}

static __always_inline void switch_out(struct slot* slot, __u64* ctx, __u64 now_ns) {
  struct thread_times* times = times_of(slot);
  if (unlikely(times->off_since_ns))
    has(EXPLAIN) ? make_up_switch_in(slot, now_ns) : close_absence(slot, NULL);
  const __u32 file_type = has(EXPLAIN) ? mark_innermost(slot) : TYPE_NONE;
  if (!has(EXPLAIN)) open_delays(slot);
  times->off_since_ns = now_ns;
  times->off_activity = current_activity((__u8)ctx[0]);
  times->wait.stack = 0;
  if (READ_ONCE(times->off_activity) == IN_RUNQUEUE) {
    if (blames_in_calls()) note_run_queue(&times->queue, ctx[1]);
    return;
  }
  if (!has(EXPLAIN) && !judge_sleep(thread_delay_of(slot))) return;
  times->wait.stack = current_stack(ctx);
  find_object(&times->wait, READ_ONCE(times->off_activity), file_type);
}

static __always_inline void follow_switch(__u64* ctx) {
  struct serving* cpu = has(EXPLAIN) ? this_cpu_serving() : NULL;
  if (cpu) cpu->since_ns[SOFT] = cpu->since_ns[HARD] = 0;  // In case an exit was skipped.

  const __u64 now_ns = bpf_ktime_get_ns();
  for_calls_on(ctx[1], leaving, switch_out(leaving, ctx, now_ns));
  for_calls_on(ctx[2], coming, switch_in(coming->owner, ctx[2], now_ns));
  if (!has(RUNQ)) end_turn(now_ns);
}

SEC("raw_tp/sched_switch")
int on_switch(__u64* ctx) {
  follow_switch(ctx);
  return 0;
}
