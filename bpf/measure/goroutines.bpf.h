// For --explain and -e: which goroutine each thread runs. What happens to a thread is billed to a
// goroutine's calls only while the two are bound.
#pragma once

#include "core/kernel_locks.bpf.h"
#include "core/slots.bpf.h"

// By task.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __type(key, __u64);
  __type(value, struct lanes);
} bound_goroutines SEC(".maps");

#define follows_threads() (follows_waits() || has(COUNTERS))

static __always_inline struct goroutine* goroutine_of(struct slot* slot) {
  return slot_part(slot, GOROUTINES);
}

static __always_inline struct lanes* lanes_of(__u64 task) {
  return bpf_map_lookup_elem(&bound_goroutines, &task);
}

// The slot of the goroutine that a task runs in a lane, if that is in a traced call.
static __noinline struct slot* goroutine_in_call(__u64 task, __u64 lane) {
  const struct lanes* lanes = lanes_of(task);
  barrier_var(lane);
  struct slot* slot = lanes && lane < LANES ? slot_in_call(lanes->owners[lane]) : NULL;
  return slot && goroutine_of(slot)->thread == task ? slot : NULL;
}

static __noinline int bind_to_thread(struct slot* slot, bool on_system_stack) {
  static const struct lanes empty;
  const __u64 task = bpf_get_current_task();
  if (!lanes_of(task)) insert_new(&bound_goroutines, &task, &empty);
  struct lanes* lanes = lanes_of(task);
  if (!lanes) return 0;
  if (!on_system_stack) {
    lanes->owners[0] = slot->owner;
  } else if (lanes->owners[2] != slot->owner && !goroutine_in_call(task, 1)) {
    lanes->owners[1] = slot->owner;
  } else {
    lanes->owners[2] = slot->owner;
  }
  READ_ONCE(goroutine_of(slot)->thread) = task;
  return 0;
}

// Runs `action` with `each` as the task's own slot and as its goroutines', where they have calls.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define for_calls_on(task, each, action)                           \
  do {                                                             \
    struct slot* each = slot_in_call(task);                        \
    if (each) action;                                              \
    if (!has(GOROUTINES) || !lanes_of(task)) break;                \
    _Pragma("nounroll") for (int lane = 0; lane < LANES; lane++) { \
      each = goroutine_in_call(task, lane);                        \
      if (each) action;                                            \
    }                                                              \
  } while (0)
// NOLINTEND(bugprone-macro-parentheses)
