// For `top`: the time that each call loses. A call that stays on the CPU costs one store and one
// test; the rest is done at the switches of those that leave it.
#pragma once

#include "measure/draws.bpf.h"
#include "measure/values.bpf.h"

static __always_inline struct thread_delay* thread_delay_of(struct slot* slot) {
  return slot_part(slot, DELAYS);
}

static __always_inline struct frame_delay* delay_of(struct frame* frame) {
  return frame_part(frame, DELAYS);
}

static __always_inline void begin_delays(struct slot* slot, struct frame* frame, bool counts) {
  delay_of(frame)->away_ns = 0;
}

static __always_inline void open_delay(struct frame_delay* own) {
  if (own->away_ns) return;
  own->away_ns = 1;
  own->idle_ns = own->longest_ns = own->lost.ns = 0;
}

// Call it as the thread, or the goroutine, leaves the CPU.
static __noinline int open_delays(struct slot* slot) {
  struct thread_delay* thread = thread_delay_of(slot);
  thread->file = thread->is_idle = 0;
  thread->pid = current_pid(current_task());
  if (*slot->task.pid == NO_VALUE) slot->raw_tid = 0;  // The process may not be new any more.
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < slot->depth; i++) {
    struct frame* frame = frame_at(slot, i);
    if (frame) open_delay(delay_of(frame));
  }
  return 0;
}

// A wait for a CPU is lost once: in the row of --runq, if the run has that.
static __noinline int add_to_delay(struct frame_delay* own, const struct thread_delay* thread,
                                   const struct off_cpu* wait, __u64 ns) {
  own->away_ns += ns;
  const bool is_queued = wait->activity == IN_RUNQUEUE;
  if (is_queued && has(RUNQ)) return 0;
  if (!is_queued && thread->is_idle) {
    own->idle_ns += ns;
    return 0;
  }
  own->lost.ns += ns;
  if (ns <= own->longest_ns) return 0;
  own->longest_ns = ns;
  own->lost.file = is_queued ? 0 : thread->file;
  own->lost.wait = *wait;
  return 0;
}

static __noinline int add_to_delays(struct slot* slot, const struct off_cpu* wait, __u64 ns) {
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < slot->depth; i++) {
    struct frame* frame = frame_at(slot, i);
    if (frame && delay_of(frame)->away_ns)
      add_to_delay(delay_of(frame), thread_delay_of(slot), wait, ns);
  }
  return 0;
}

// The kernel has not reported the thread's return to the CPU. Its sleep is known up to the wake-up,
// but not its time on the CPU, of which none is counted. `ended` has just ended, or is null.
static __noinline int close_absence(struct slot* slot, struct frame_delay* ended) {
  const __u64 all_of_its_time = 1ULL << 56;
  struct thread_delay* thread = thread_delay_of(slot);
  struct thread_times* times = &thread->times;
  // A wake-up that came before the switch may have ended an earlier sleep, one without a switch.
  const bool is_woken = times->woken_at_ns > times->off_since_ns;
  __u64 ns = (is_woken ? times->woken_at_ns : bpf_ktime_get_ns()) - times->off_since_ns;
  if ((__s64)ns < 0 || times->off_activity == IN_RUNQUEUE) ns = 0;
  if (!is_woken) times->wait.actor = (struct actor){.kind = ACTOR_UNKNOWN};
  times->wait.activity = times->off_activity;
  add_to_delays(slot, &times->wait, ns);
  if (ended) add_to_delay(ended, thread, &times->wait, ns);
  if (ended) ended->away_ns |= all_of_its_time;
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < slot->depth; i++) {
    struct frame* frame = frame_at(slot, i);
    if (frame && delay_of(frame)->away_ns) delay_of(frame)->away_ns |= all_of_its_time;
  }
  times->off_since_ns = times->woken_at_ns = 0;
  times->wait.object = times->wait.object_kind = times->wait.holder = 0;
  return 0;
}

// A process that is delayed for long has rows of its own from then on, however new it is.
static __always_inline void single_out(struct slot* slot, __u64 lost_ns, __u32 pid) {
  if (lost_ns < LONG_DELAY_NS || *slot->task.pid != NO_VALUE) return;
  *slot->task.pid = pid;
  forget_rows(slot);
}

static __always_inline void add_time_on_cpu(struct slot* slot, struct frame* frame, __u64 ns,
                                            __s64 result) {
  enum { SLOWEST_COPY_NS_PER_BYTE = 10 };
  struct frame_delay* own = delay_of(frame);
  const __s64 on_cpu_ns = (__s64)(ns - own->away_ns);
  const __u32 flags = site_at(frame->site)->flags;
  if (on_cpu_ns < LONG_DELAY_NS || flags & SITE_MAY_RUN_LONG) return;
  if (flags & SITE_RETURNS_BYTES && result > (__s64)((__u64)on_cpu_ns / SLOWEST_COPY_NS_PER_BYTE))
    return;
  if (own->away_ns == 1) thread_delay_of(slot)->pid = current_pid(current_task());
  own->lost.ns += on_cpu_ns;
  if ((__u64)on_cpu_ns <= own->longest_ns) return;
  own->lost.file = 0;
  own->lost.wait = (struct off_cpu){.activity = ON_CPU};
}

static __noinline bool weigh_delay(struct slot* slot, struct frame* frame,
                                   const struct ending* ending) {
  const __u64 ns = ending->ns;
  if (slot->of_object) return true;
  struct frame_delay* own = delay_of(frame);
  if (unlikely(thread_delay_of(slot)->times.off_since_ns))
    close_absence(slot, own->away_ns ? own : NULL);
  open_delay(own);
  add_time_on_cpu(slot, frame, ns, ending->result);
  if (own->lost.ns > ns) own->lost.ns = ns;
  if (settings.surveys && own->idle_ns > own->lost.ns && own->lost.ns < LONG_DELAY_NS) {
    atomic_add(&own_drop_counts()->dropped, 1);
    atomic_add(&own_drop_counts()->withdrawn, 1);
    return false;
  }
  own->lost.pid = thread_delay_of(slot)->pid;
  own->lost.weight_ns = draw_delay(ending->start_ns, own->lost.ns);
  single_out(slot, own->lost.ns, own->lost.pid);
  return true;
}

// Call it before the call's row is chosen. False if the call is dropped, for being idle.
static __always_inline bool settle_delay(struct slot* slot, struct frame* frame,
                                         const struct ending* ending) {
  if (likely(!delay_of(frame)->away_ns && ending->ns < LONG_DELAY_NS)) return true;
  const struct ending copy = *ending;
  return weigh_delay(slot, frame, &copy);
}

static __noinline int add_lost_time(struct row* row, const __u32* number,
                                    const struct delay* lost) {
  if (lost->ns) atomic_add(&row->lost_ns, lost->ns);
  return lost->weight_ns ? send_delay(*number, lost) : 0;
}

static __always_inline void end_delays(struct slot* slot, struct frame* frame, struct row_ref row,
                                       const struct ending* ending) {
  const struct frame_delay* own = delay_of(frame);
  if (unlikely(own->away_ns)) add_lost_time(row.row, row.number, &own->lost);
}

// A system call whose entry was not seen has returned. It may be one that `top` has found stuck.
static __noinline int report_earlier_return(void) {
  if (!READ_ONCE(state.awaits_earlier_calls)) return 0;
  struct return_event* event = reserve_routine_event(sizeof *event);
  if (!event) return 0;
  *event =
      (struct return_event){EVENT_EARLIER_RETURN, current_tid(current_task()), bpf_ktime_get_ns()};
  submit_routine_event(event);
  return 0;
}

// The hooks of --runq. A wait for a CPU is lost as a whole, and its probe has found who is to
// blame.

static __always_inline struct delay* queue_delay_of(struct frame* frame) {
  return frame_part(frame, RUNQ);
}

static __always_inline void end_runq(struct slot* slot, struct frame* frame, struct row_ref row,
                                     const struct ending* ending) {
  struct delay* own = queue_delay_of(frame);
  if (likely(!own->weight_ns)) return;
  send_delay(*row.number, own);
  own->weight_ns = 0;
}

static __always_inline void describe_runq(struct frame* frame, struct call_record* record) {
  if (site_at(frame->site)->flags & SITE_IS_RUNQ)
    record->longest_wait = queue_delay_of(frame)->wait;
}
