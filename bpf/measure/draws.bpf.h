// Chooses the delays whose causes go to user space: every long one, and of the short ones one for
// each state.delay_step_ns that they add up to, on average. So no table grows with the causes.
#pragma once

#include "core/events.bpf.h"
#include "core/rows.bpf.h"

// The time that a delay stands for, or 0 if it is not drawn.
static __always_inline __u64 draw_delay(__u64 start_ns, __u64 ns) {
  const __u64 step_ns = READ_ONCE(state.delay_step_ns);
  if (likely((scramble(start_ns) >> 32 & (step_ns - 1)) >= ns) || !step_ns) return 0;
  return ns > step_ns ? ns : step_ns;
}

// Null if there is no room. The more delays come, the fewer are drawn, until user space eases that.
static __noinline struct delay_event* reserve_delay(void) {
  enum { DRAWS_PER_STEP = 128 };
  if (++state.delays_drawn >= DRAWS_PER_STEP) {
    state.delays_drawn = 0;
    const __u64 step_ns = READ_ONCE(state.delay_step_ns);
    if (step_ns < GREATEST_DELAY_STEP_NS) state.delay_step_ns = 2 * step_ns;
  }
  return *own_locking_count() ? NULL : reserve_routine_event(sizeof(struct delay_event));
}

static __noinline int send_delay(__u32 row, const struct delay* delay) {
  struct delay_event* event = reserve_delay();
  if (!event) {
    atomic_add(&state.dropped_waits, 1);
    return 0;
  }
  event->type = EVENT_DELAY;
  event->row = row;
  event->delay = *delay;
  submit_routine_event(event);
  return 0;
}
