// What BPF and C++ share about delays: the time that calls lose, for `top` and --runq.
#pragma once

#include "abi/explain.h"

enum {
  // From this length on, a call's time on the CPU is a delay, and a new process gets its own rows.
  LONG_DELAY_NS = 10000000,
  // The bounds of state.delay_step_ns. Both are powers of two.
  LEAST_DELAY_STEP_NS = 1 << 14,
  GREATEST_DELAY_STEP_NS = 1 << 24,
};

// What a sleep in a system call means, unless it is a wait for a lock.
enum sleep_kind {
  SLEEP_DELAYS,
  SLEEP_AWAITS_WORK,   // It is idle if it is interruptible.
  SLEEP_AWAITS_INPUT,  // The same, unless the file is one of a file system.
  SLEEP_AWAITS_CHILD,  // It is idle in any state if the call has CLONE_VFORK.
};

struct sleep_rule {
  __u8 kind : 2;
  // As in struct io_arguments.
  __u8 file_source : 3;
  __u8 file : 3;
};

// The time that one call has lost, and its longest wait that was not idle.
struct delay {
  __u64 weight_ns;  // How much of its row's lost time it stands for; 0 if it is not drawn.
  __u64 ns;
  __u64 pid;
  __u64 file;
  struct off_cpu wait;
};

struct thread_delay {
  struct thread_times times;
  // Of the present sleep.
  __u64 file;
  __u32 is_idle;
  __u32 pid;
};

struct frame_delay {
  // The call's time off the CPU. While this is 0 the rest is stale, which keeps an entry cheap.
  __u64 away_ns;
  __u64 idle_ns;
  __u64 longest_ns;
  struct delay lost;
};

// A thread's waits for a CPU have a slot of their own. Its owner is the task's address plus this.
enum { RUNQ_OWNER_OFFSET = 1 };

struct runq_thread {
  struct queue_times queue;
  __u64 on_cpu;
};

struct delay_event {
  __u32 type;  // EVENT_DELAY
  __u32 row;
  struct delay delay;
};

struct return_event {
  __u32 type;  // EVENT_EARLIER_RETURN
  __u32 tid;
  __u64 time_ns;
};

ABI_SIZE(sleep_rule, 1);
ABI_SIZE(thread_delay, 128);
ABI_SIZE(frame_delay, 104);
ABI_SIZE(delay_event, 88);
