// What BPF and C++ share for --explain.
#pragma once

#include "abi/counters.h"

enum {
  FRAME_WAITS = 5,
  SLEEP_WAITS = 3,  // Of a frame's waits; the others are waits for a CPU.
  BAND_BUCKETS = 2,
  MAX_CELLS = 32768,
  MAX_STACKS = 4096,
  KERNEL_FRAMES = 48,
  USER_REGISTERS = 33,
  USER_STACK_SIZE = 8192,
};

// The first word of each record in the ring buffer.
enum event_type { EVENT_CALL, EVENT_STACK };

enum activity { ON_CPU, IN_RUNQUEUE, SLEEPING, BLOCKED, INTERRUPTED, ACTIVITY_COUNT };

enum actor_kind { ACTOR_UNKNOWN, ACTOR_TASK, ACTOR_IDLE, ACTOR_IRQ, ACTOR_VECTOR, ACTOR_SOFTIRQ };

// Who woke a thread, or had its CPU. A task and an irq have a name; the others have a number.
struct actor {
  __u64 name[2];
  __u16 kind;
  __u16 number;
  __u32 activity;  // What the waiting thread was doing.
};

struct off_cpu {
  __u64 stack;  // The id of a stack_event; 0 for none.
  struct actor actor;
};

// Totals that grow while a thread is in a traced call. A call's own are differences.
struct readings {
  __u64 ns[ACTIVITY_COUNT];
  __u64 faults;
  __u64 switches;
};

struct thread_times {
  struct readings totals;  // `faults` is unused: the kernel keeps that total.
  __u64 off_since_ns;      // 0 while it is on a CPU.
  __u64 woken_at_ns;
  __u64 off_activity;
  struct off_cpu wait;
};

struct frame_times {
  struct readings readings;
  struct off_cpu waits[FRAME_WAITS];
  __u64 wait_ns[FRAME_WAITS];
};

// The key of a `struct cell`, which sums the calls that are alike in these ways.
struct cell_key {
  __u32 row;
  __u16 band;
  __u8 cause;
  __u8 file_type;
  __u64 file;
};

struct cell {
  __u64 count;
  __u64 sized;  // The calls whose size is known.
  __u64 bytes_asked;
  struct readings sums;
  struct counter_readings counters;
};

// The key of the time that the calls of one cell spent in one wait.
struct cell_wait_key {
  struct cell_key cell;
  struct off_cpu wait;
};

// A stack that has not been seen before. User space unwinds the user's part.
struct stack_event {
  __u32 type;  // EVENT_STACK
  __u32 pid;
  __u64 id;
  __u32 kernel_frames;
  __u32 user_size;
  __u64 kernel[KERNEL_FRAMES];
  __u64 registers[USER_REGISTERS];  // The start of the task's struct pt_regs.
  __u8 user[USER_STACK_SIZE];
};

ABI_SIZE(off_cpu, 32);
ABI_SIZE(thread_times, 112);
ABI_SIZE(frame_times, 256);
ABI_SIZE(cell, 120);
ABI_SIZE(cell_wait_key, 48);
ABI_SIZE(stack_event, 8864);
