// What BPF and C++ share for --explain.
#pragma once

#include "abi/counters.h"

enum {
  FRAME_WAITS = 5,
  SLEEP_WAITS = 3,  // Of a frame's waits; the others are waits for a CPU.
  BAND_BUCKETS = 2,
  MAX_CELLS = 32768,
  QUICK_CELLS = 4096,
  WAIT_PLACES = MAX_CELLS / 2 * 3,  // The size of the table of known_wait.
  WAIT_NUMBER_BITS = 16,
  MAX_STACKS = 4096,
  STACK_LAYOUTS = 1024,
  KERNEL_FRAMES = 48,
  USER_REGISTERS = 33,
  USER_STACK_SIZE = 8192,
};

// The first word of each record in the ring buffer.
enum event_type { EVENT_CALL, EVENT_STACK, EVENT_CALL_STACK, EVENT_PROCESS_ENDED };

enum activity { ON_CPU, IN_RUNQUEUE, SLEEPING, BLOCKED, INTERRUPTED, ACTIVITY_COUNT };

enum actor_kind {
  ACTOR_UNKNOWN,
  ACTOR_TASK,
  ACTOR_IDLE,
  ACTOR_IRQ,
  ACTOR_VECTOR,
  ACTOR_SOFTIRQ,
  ACTOR_GO,  // Go's scheduler.
};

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

// Each different wait is kept once. Its place in their table is its number.
struct known_wait {
  struct off_cpu wait;
  __u32 taken;
  __u32 pad;
};

struct thread_times {
  __u64 off_since_ns;  // 0 while it is on a CPU.
  __u64 woken_at_ns;
  __u64 off_activity;
  struct off_cpu wait;
};

// What has happened to a call so far.
struct frame_times {
  __u64 away_ns[ACTIVITY_COUNT - 1];  // For each activity after ON_CPU.
  __u32 faults;                       // Until the call ends, the thread's total at its start.
  __u32 switches;
  __u64 waits[FRAME_WAITS];  // The time in a wait, and below that its number. 0 for none.
};

// The key of a `struct cell`, which sums the calls that are alike in these ways.
struct cell_key {
  union {
    struct {
      __u32 row;
      __u16 band;
      __u8 cause;
      __u8 file_type;
    };
    __u64 kind;  // All of those.
  };
  __u64 file;
};

struct cell {
  __u64 count;
  __u64 sized;  // The calls whose size is known.
  __u64 bytes_asked;
  __u64 ns[ACTIVITY_COUNT];
  __u64 faults;
  __u64 switches;
  struct counter_readings counters;
};

// A cell with no file, which is what most calls go to. It is found without a hash map's lookup.
struct quick_cell {
  struct cell cell;
  struct cell_key key;
  __u32 taken;
  __u32 pad;
};

// The key of the time that the calls of one cell spent in one wait.
struct cell_wait_key {
  struct cell_key cell;
  __u64 wait;  // Its number.
};

// Where a kernel stack keeps its return addresses; see measure/stack_layouts.bpf.h.
struct stack_layout {
  __u64 id;
  __u64 check;
  __u8 repeats;
  __u8 count;
  __u8 places[30];  // In words from the tracepoint's arguments.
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
ABI_SIZE(thread_times, 56);
ABI_SIZE(frame_times, 80);
ABI_SIZE(cell, 120);
ABI_SIZE(cell_wait_key, 24);
ABI_SIZE(stack_event, 8864);
