// For --explain: samples the threads that are in a traced call. Whether that call is in the tail is
// not known yet, so user space keeps each sample until the call has ended.
#pragma once

#include "core/context.bpf.h"
#include "measure/goroutines.bpf.h"
#include "measure/stacks.bpf.h"
#include "measure/waits.bpf.h"

// How much of the stack a sample needs is told by the highest address that is wanted.
enum { NO_CALL, KERNEL_STACK_ONLY };
#define WHOLE_STACK (~0ULL)

// Only the frames below a call matter. A span has no frame, and a goroutine's is not told by its
// address.
static __always_inline __u64 stack_wanted_by(const struct frame* frame) {
  const __u32 kind = site_at(frame->site)->kind;
  if (kind < SITE_USER) return KERNEL_STACK_ONLY;
  return kind == SITE_USER && !has(GOROUTINES) ? frame->stack_pointer + sizeof(__u64) : WHOLE_STACK;
}

// Marks the calls of an owner as sampled, and returns how much of the stack they want. It is
// global, so that the verifier follows it once.
__noinline long mark_sampled(__u64 owner) {
  struct slot* slot = has(EXPLAIN) ? find_slot(owner) : NULL;
  __u64 wanted = NO_CALL;
#pragma nounroll
  for (__u32 i = 0; slot && i < settings.max_depth && i < slot->depth; i++) {
    struct frame* frame = frame_at(slot, i);
    if (!frame || frame->start_ns <= FRAME_MUTED) continue;
    frame_times_of(frame)->switches |= FRAME_HAS_EVENTS;
    const __u64 own = stack_wanted_by(frame);
    if (own > wanted) wanted = own;
  }
  return (long)wanted;
}

// Gives the owners of the calls that are on the current thread, and how much of the stack they
// want.
static __always_inline __u64 mark_calls(__u64 owners[1 + LANES]) {
  const __u64 task = bpf_get_current_task();
  __u64 wanted = NO_CALL;
  const struct slot* slot = slot_in_call(task);
  if (slot) wanted = mark_sampled(owners[0] = slot->owner);
  if (!has(GOROUTINES)) return wanted;
#pragma nounroll
  for (int lane = 0; lane < LANES; lane++) {
    slot = goroutine_in_call(task, lane);
    if (!slot) continue;
    owners[1 + lane] = slot->owner;
    const __u64 own = mark_sampled(slot->owner);
    if (own > wanted) wanted = own;
  }
  return wanted;
}

static __noinline int fill_sample(struct stack_event* event, void* ctx, const __u64* owners) {
  event->type = EVENT_SAMPLE;
  event->pid = current_pid(current_task());
  event->time_ns = bpf_ktime_get_ns();
  for (int i = 0; i <= LANES; i++) event->owners[i] = owners[i];
  struct slot* slot = slot_in_call(bpf_get_current_task());
  const __u64 start_ns = slot && slot->depth == 1 ? first_frame(slot)->start_ns : 0;
  event->oldest_ns = start_ns & FRAME_IN_DOUBT ? 0 : start_ns;
  event->cgroup = bpf_get_current_cgroup_id();
  const long size = bpf_get_stack(ctx, event->kernel, sizeof event->kernel, 0);
  event->kernel_frames = size > 0 ? (__u64)size / sizeof event->kernel[0] : 0;
  return 0;
}

// Some kernels take a spinlock to read a program's memory, which the interrupted code may hold.
static __always_inline bool may_read_user_stack(struct bpf_perf_event_data* ctx) {
  return has_user_part() && (!settings.user_reads_lock || (__s64)PT_REGS_IP(&ctx->regs) >= 0);
}

// False if there is no room.
static __always_inline bool send_sample(void* ctx, const __u64* owners, __u64 wanted) {
  enum {
    SHALLOW_EVENT_SIZE = __builtin_offsetof(struct stack_event, user.bytes) + SHALLOW_STACK_SIZE
  };
  const bpf_user_pt_regs_t* registers = user_registers();
  const __u64 top = read_word(&registers->sp);
  __u64 size = wanted - top;
  barrier_var(size);
  struct stack_event* event = NULL;
  if (wanted == KERNEL_STACK_ONLY || !may_read_user_stack(ctx)) {
    event = reserve_routine_event(KERNEL_STACK_EVENT_SIZE);
    if (!event) return false;
  } else if (size <= SHALLOW_STACK_SIZE) {
    event = reserve_routine_event(SHALLOW_EVENT_SIZE);
    if (!event) return false;
    event->user.size = bpf_probe_read_user(event->user.bytes, size, (void*)top) == 0 ? size : 0;
    describe_user_stack(&event->user, registers);
  } else {
    event = reserve_routine_event(sizeof *event);
    if (!event) return false;
    copy_user_stack(&event->user, registers);
  }
  fill_sample(event, ctx, owners);
  submit_routine_event(event);
  return true;
}

// It runs in the timer's interrupt. Time in a softirq below that is not the call's time on the CPU.
SEC("perf_event")
int on_sample(void* ctx) {
  if (preempt_count() & SERVING_SOFTIRQ) return 0;
  __u64 owners[1 + LANES] = {};
  const __u64 wanted = mark_calls(owners);
  if (wanted != NO_CALL && !send_sample(ctx, owners, wanted)) atomic_add(&state.dropped_samples, 1);
  return 0;
}
