// For --explain: samples the threads that are in a traced call. Whether that call is in the tail is
// not known yet, so user space keeps each sample until the call has ended.
#pragma once

#include "measure/scheduler.bpf.h"

// Returns a bit for the site_kind of each of the slot's calls.
static __noinline __u32 mark_sampled(struct slot* slot) {
  __u32 kinds = 0;
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < slot->depth; i++) {
    struct frame* frame = frame_at(slot, i);
    if (!frame || frame->start_ns <= FRAME_MUTED) continue;
    frame_times_of(frame)->switches |= FRAME_HAS_EVENTS;
    kinds |= 1 << (site_at(frame->site)->kind & 7);
  }
  return kinds;
}

// Marks the calls of the current thread, or with a `lane` from 1 on, those of a goroutine on it.
// Returns their owner in `*owner`, and what mark_sampled() does.
static __noinline __u32 mark_lane(__u32 lane, __u64* owner) {
  const __u64 task = bpf_get_current_task();
  struct slot* slot = lane == 0 ? slot_in_call(task) : goroutine_in_call(task, lane - 1);
  *owner = slot ? slot->owner : 0;
  return slot ? mark_sampled(slot) : 0;
}

static __always_inline void fill_sample(struct stack_event* event, void* ctx, const __u64* owners) {
  event->type = EVENT_SAMPLE;
  event->pid = current_pid(current_task());
  event->time_ns = bpf_ktime_get_ns();
  for (int i = 0; i <= LANES; i++) event->owners[i] = owners[i];
  event->cgroup = bpf_get_current_cgroup_id();
  const long size = bpf_get_stack(ctx, event->kernel, sizeof event->kernel, 0);
  event->kernel_frames = size > 0 ? (__u64)size / sizeof event->kernel[0] : 0;
}

// It runs in the timer's interrupt. Time in a softirq below that is not the call's time on the CPU.
SEC("perf_event")
int on_sample(void* ctx) {
  const struct serving* cpu = this_cpu_serving();
  if (!cpu || cpu->since_ns[SOFT]) return 0;
  __u64 owners[1 + LANES] = {};
  __u32 kinds = mark_lane(0, owners);
  if (has(GOROUTINES)) {
    for (int lane = 1; lane <= LANES; lane++) kinds |= mark_lane(lane, owners + lane);
  }
  if (kinds == 0) return 0;
  // Only the kernel's frames lie below a system call or a kernel function.
  const bool with_user = kinds >> SITE_USER && has_user_part();
  struct stack_event* event = with_user ? reserve_routine_event(sizeof *event)
                                        : reserve_routine_event(KERNEL_STACK_EVENT_SIZE);
  if (!event) {
    atomic_add(&state.dropped_samples, 1);
    return 0;
  }
  fill_sample(event, ctx, owners);
  if (with_user) copy_user_stack(&event->user, user_registers());
  submit_routine_event(event);
  return 0;
}
