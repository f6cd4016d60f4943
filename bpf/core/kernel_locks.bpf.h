// The helpers that take a spinlock in the kernel: a ring's, or a hash map's.
//
// A span's tracepoint can fire inside them, and contention_end does so with the lock already held.
// A program that then asked for the same lock would hang the CPU. So whoever is inside such a
// helper says so here, and a span that begins or ends meanwhile is counted as lost. Likewise,
// --explain and `top` send no call that ends there, such as one of the function that took the lock.
#pragma once

#include "core/globals.bpf.h"

// By a hash of the task, not by CPU: a task that is preempted here must not blind the others.
enum { LOCKING_BITS = 10 };
__u32 locking[1 << LOCKING_BITS] = {};

static __always_inline __u32* own_locking_count(void) {
  return &locking[scramble(bpf_get_current_task()) >> (64 - LOCKING_BITS)];
}

#define tracks_locks() (has(SPANS) || follows_waits())

#define with_kernel_lock(call)                                  \
  ({                                                            \
    __u32* count = tracks_locks() ? own_locking_count() : NULL; \
    if (tracks_locks()) atomic_add(count, 1);                   \
    const typeof(call) outcome = (call);                        \
    if (tracks_locks()) atomic_add(count, -1);                  \
    outcome;                                                    \
  })

// 0, or a negative errno. As an int: before 6.4 the upper half of the result is not its sign.
#define insert_new(map, key, value) \
  with_kernel_lock((int)bpf_map_update_elem(map, key, value, BPF_NOEXIST))
