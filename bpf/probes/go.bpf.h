// Go functions, and the probes in Go's runtime that their calls need.
#pragma once

#include "core/goroutines.bpf.h"
#include "measure/scheduler.bpf.h"
#include "probes/uprobes.bpf.h"

// The runtime moves a stack to make it larger, and so a call's place is taken from the stack's top.
static __always_inline struct call goroutine_call(__u64 record, __u64 stack_pointer, __u32 site) {
  return (struct call){.stack_pointer = stack_pointer - read_user_word(record + G_STACK_TOP),
                       .site = site,
                       .kind = SITE_USER,
                       .probe = BY_GO};
}

SEC("uprobe")
int on_go_function(struct pt_regs* ctx) {
  stay_on_task_stack();
  if (!has(GOROUTINES) || is_ruled_out()) return 0;
  const __u32 cookie = probe_cookie(ctx);
  const __u32 step = cookie >> COOKIE_NUMBER_SHIFT;
  const __u64 record = goroutine_register(ctx);
  struct call call = goroutine_call(record, PT_REGS_SP(ctx), site_of(cookie));
  if (step == GO_ENTERS) return enter_goroutine(&call, ctx, record);
  if (step == GO_RETURNS) return leave_goroutine(&call, (__s64)PT_REGS_RC(ctx), record);
  return note_restart(&call, record);
}

// The calls below the function that has recovered from a panic are over.
static __always_inline int recover(struct slot* slot, __u64 record, __u64 stack_pointer) {
  // On arm64 a callee starts with its caller's stack pointer. No call has an odd one.
  const struct call resumed = goroutine_call(record, stack_pointer + 1, 0);
  unwind_to(slot, &resumed);
  release_if_idle(slot);
  return 0;
}

// A frame has its thread's total of page faults at its start, and while its goroutine has no
// thread, its own count so far. This turns either into the other.
static __noinline int rebase_faults(struct slot* slot) {
  const __u32 total = page_faults();
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < slot->depth; i++) {
    struct frame* frame = frame_at(slot, i);
    if (frame) frame_times_of(frame)->faults = total - frame_times_of(frame)->faults;
  }
  return 0;
}

// The id of the current goroutine's stack, or 0 if there is no room. Go keeps frame pointers.
static __noinline __u64 parking_stack(const bpf_user_pt_regs_t* registers) {
  enum { FRAMES = 16 };
#if defined(__TARGET_ARCH_x86)
  __u64 link[2] = {read_word(&registers->bp)};
#else
  __u64 link[2] = {read_word(&registers->regs[29])};
#endif
  __u64 id = scramble(current_process(0));
#pragma nounroll
  for (int i = 0; i < FRAMES && bpf_probe_read_user(link, sizeof link, (void*)link[0]) == 0; i++)
    id = mix(id, link[1]);
  if (send_stack(id, NULL, registers, &state.wait_stacks, MAX_WAIT_STACKS)) return id;
  atomic_add(&state.dropped_waits, 1);
  return 0;
}

// The goroutine is unbound first and bound last, so that the programs of the kernel's scheduler
// never work on its slot at the same time as these.
static __always_inline int leave_thread(const void* registers, bool parks) {
  struct slot* slot = goroutine_in_call(bpf_get_current_task(), 0);
  if (!slot) return 0;
  if (has(COUNTERS)) shift_offsets(slot, true);
  READ_ONCE(goroutine_of(slot)->thread) = 0;
  if (!follows_waits()) return 0;
  if (has(DELAYS)) open_delays(slot);
  struct thread_times* times = times_of(slot);
  times->off_since_ns = bpf_ktime_get_ns();
  times->woken_at_ns = 0;
  times->off_activity = parks ? SLEEPING : IN_RUNQUEUE;
  times->wait.actor = (struct actor){.kind = ACTOR_GO};
  times->wait.stack = parks ? parking_stack(registers) : 0;
  return has(EXPLAIN) ? rebase_faults(slot) : 0;
}

// This runs in the waker's thread, before any other can take the goroutine.
static __always_inline int wake(__u64 record) {
  struct slot* slot = follows_waits() ? find_goroutine(record) : NULL;
  if (slot && !goroutine_of(slot)->thread) times_of(slot)->woken_at_ns = bpf_ktime_get_ns();
  return 0;
}

// Bills the time without a thread: parked until the wake-up, and in Go's run queue from then on.
static __always_inline void end_absence(struct slot* slot) {
  struct thread_times* times = times_of(slot);
  const __u64 now_ns = bpf_ktime_get_ns();
  __u64 ready_ns = times->off_since_ns < now_ns ? times->off_since_ns : now_ns;
  if (times->off_activity != IN_RUNQUEUE) {
    const __u64 since_ns = ready_ns;
    ready_ns = times->woken_at_ns;
    if (ready_ns < since_ns || ready_ns > now_ns) ready_ns = now_ns;
    add_wait(slot, &times->wait, SLEEPING, ready_ns - since_ns, false);
  }
  times->wait.stack = 0;
  add_wait(slot, &times->wait, IN_RUNQUEUE, now_ns - ready_ns, true);
  times->off_since_ns = times->woken_at_ns = 0;
}

static __always_inline int take_thread(struct slot* slot) {
  if (goroutine_of(slot)->thread) return 0;  // It has only grown its stack.
  if (follows_waits()) end_absence(slot);
  if (has(EXPLAIN)) rebase_faults(slot);
  if (has(COUNTERS)) shift_offsets(slot, false);
  return bind_to_thread(slot, false);
}

SEC("uprobe")
int on_go_event(struct pt_regs* ctx) {
  stay_on_task_stack();
  if (!has(GOROUTINES) || is_ruled_out()) return 0;
  const __u32 event = probe_cookie(ctx);
  const __u64 argument = PT_REGS_RC(ctx);  // Go has the first argument where it has the result.
  if (event <= GO_ENDS) {
    drop_owner(goroutine_owner(event == GO_ENDS ? argument : goroutine_register(ctx)));
    return 0;
  }
  if (event == GO_WAKES) return wake(argument);
  if (event >= GO_PARKS) return follows_threads() ? leave_thread(ctx, event == GO_PARKS) : 0;
  // The one argument of runtime.gogo is on the stack, and on arm64 above a word for the link.
  const __u64 buffer = read_user_word(PT_REGS_SP(ctx) + 8 - RETURN_ADDRESS_SIZE);
  const __u64 record = read_user_word(buffer + GOBUF_G);
  struct slot* slot = find_goroutine(record);
  if (!slot) return 0;
  if (event == GO_RECOVERS)
    return recover(slot, record, read_user_word(buffer + GOBUF_STACK_POINTER));
  return follows_threads() ? take_thread(slot) : 0;
}
