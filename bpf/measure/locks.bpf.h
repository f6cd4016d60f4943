// Which lock a thread waits for, and who had it meanwhile.
//
// Whoever wakes a waiter has just let go of the lock. But in a queue, most waiters are woken by the
// waiter before them, who had the lock for an instant. So each wake-up ends one hold, which began
// at the wake-up before it, and a wait is billed to the hold that covers most of it.
#pragma once

#include "measure/stacks.bpf.h"
#include "measure/waits.bpf.h"

// By a hash of the lock. When two locks share a place, a wait may be billed to its waker.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __type(key, __u32);
  __type(value, struct lock_history);
} lock_histories SEC(".maps");

// By a hash of the task. It covers all tasks, since one that is not traced passes a lock on too.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __type(key, __u32);
  __type(value, struct wanted_lock);
} wanted_locks SEC(".maps");

#define place_by_hash(map, word)                              \
  ({                                                          \
    const __u32 place = (scramble(word) >> 32) % LOCK_PLACES; \
    bpf_map_lookup_elem(map, &place);                         \
  })

SEC("raw_tp/contention_begin")
int on_contention_begin(__u64* ctx) {
  enum { LCB_F_SPIN = 1 };
  if (ctx[1] & LCB_F_SPIN) return 0;
  const __u64 task = bpf_get_current_task();
  struct wanted_lock* wanted = place_by_hash(&wanted_locks, task);
  if (wanted) *wanted = (struct wanted_lock){task, ctx[0]};
  return 0;
}

SEC("raw_tp/contention_end")
int on_contention_end(__u64* ctx) {
  const __u64 task = bpf_get_current_task();
  struct wanted_lock* wanted = place_by_hash(&wanted_locks, task);
  if (wanted && wanted->task == task && wanted->lock == ctx[0]) wanted->task = 0;
  return 0;
}

// The mutex or semaphore that a task is trying to get in the kernel, or 0.
static __always_inline __u64 kernel_lock_of(__u64 task) {
  const struct wanted_lock* wanted = place_by_hash(&wanted_locks, task);
  return wanted && wanted->task == task ? wanted->lock : 0;
}

// The futex of the current system call, as OBJECT_FUTEX has it.
static __always_inline __u64 current_futex(const void* registers) {
  enum { FUTEX_PRIVATE_FLAG = 128 };
  const __u64 process =
      argument(registers, IN_SYSCALL, 1) & FUTEX_PRIVATE_FLAG ? raw_pid(current_task()) : 0;
  return argument(registers, IN_SYSCALL, 0) % (1ULL << FUTEX_ADDRESS_BITS) |
         process << FUTEX_ADDRESS_BITS;
}

// Whether the current futex call waits as the common locks do: for a word that is 2 or 3, which
// means "held, and wanted", or that has a flag for waiters in its top bits. User space has the last
// word, since a condition variable's count can look the same.
static __always_inline bool waits_like_lock(const void* registers) {
  enum { FUTEX_LOCK_PI = 6, FUTEX_LOCK_PI2 = 13, COMMAND_BITS = 0x7f };
  const __u32 command = argument(registers, IN_SYSCALL, 1) & COMMAND_BITS;
  const __u32 expected = argument(registers, IN_SYSCALL, 2);
  return command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2 || expected / 2 == 1 ||
         (expected >> 30 && expected != ~0U);
}

// From now on, every wake-up of one of the lock's waiters is noted.
static __always_inline void watch_lock(__u64 lock) {
  struct lock_history* history = place_by_hash(&lock_histories, lock);
  if (history && history->lock != lock)
    *history = (struct lock_history){.lock = lock, .passed_ns = bpf_ktime_get_ns()};
}

// How much of the longest recent hold counts against a new one. `asleep_ns` is when the waiter went
// to sleep, or 0 if that is not known.
static __always_inline __u64 rival_ns(const struct lock_history* history, __u64 asleep_ns,
                                      __u64 now_ns) {
  const __u64 from_ns = history->from_ns > asleep_ns ? history->from_ns : asleep_ns;
  const __u64 ns = history->to_ns > from_ns ? history->to_ns - from_ns : 0;
  return asleep_ns || now_ns - history->to_ns < ns ? ns : 0;
}

// Call it when the current task, described by `holder`, wakes a waiter. Returns off_cpu.holder.
static __always_inline __u32 pass_lock(void* ctx, __u64 lock, __u64 asleep_ns,
                                       struct off_cpu* holder) {
  struct lock_history* history = place_by_hash(&lock_histories, lock);
  if (!history || history->lock != lock) return 0;
  const __u64 now_ns = bpf_ktime_get_ns();
  const __u64 from_ns = history->passed_ns > asleep_ns ? history->passed_ns : asleep_ns;
  history->passed_ns = now_ns;
  if (now_ns - from_ns <= rival_ns(history, asleep_ns, now_ns)) return history->holder;
  history->from_ns = from_ns;
  history->to_ns = now_ns;
  holder->stack = current_stack(ctx);
  const __u32 number = number_wait(holder);
  history->holder = number == WAIT_PLACES ? 0 : number + 1;
  return history->holder;
}
