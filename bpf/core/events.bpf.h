// Sends records to user space through the ring buffer.
#pragma once

#include "core/kernel_locks.bpf.h"

#define reserve_event(size) with_kernel_lock(bpf_ringbuf_reserve(&events, size, 0))

// The kernel's own rule wakes nobody while a routine event lies unread.
static __always_inline void submit_event(void* event) {
  bpf_ringbuf_submit(event, follows_waits() || has(RUNQ) ? BPF_RB_FORCE_WAKEUP : 0);
}

// Routine events are those that keep coming, such as samples. They leave room for the others, and
// are read in batches, because each wake-up of the reader takes a CPU from somebody.

static __always_inline bool is_ring_fuller_than(__u64 eighths) {
  return bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) > EVENT_RING_SIZE / 8 * eighths;
}

// The large ones give way first.
#define reserve_routine_event(size) \
  (is_ring_fuller_than((size) > SHALLOW_STACK_SIZE ? 4 : 6) ? NULL : reserve_event(size))

// It is global, so that the verifier follows it once.
__noinline long routine_wakeup(void) {
  // A sample has to be unwound while its process lives. A delay can wait.
  enum { SAMPLES_BATCH_NS = 20000000, DELAYS_BATCH_NS = 250000000, HURRIED_BATCH_NS = 200000 };
  const __u64 batch_ns = has(EXPLAIN) ? SAMPLES_BATCH_NS : DELAYS_BATCH_NS;
  const __u64 now_ns = bpf_ktime_get_ns();
  if (now_ns - state.reader_woken_ns < (is_ring_fuller_than(1) ? HURRIED_BATCH_NS : batch_ns))
    return BPF_RB_NO_WAKEUP;
  state.reader_woken_ns = now_ns;
  return BPF_RB_FORCE_WAKEUP;
}

#define submit_routine_event(event) bpf_ringbuf_submit(event, routine_wakeup())
