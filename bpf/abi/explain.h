// What BPF and C++ share for --explain.
#pragma once

#include "abi/counters.h"
#include "abi/goroutines.h"

enum {
  FRAME_WAITS = 5,
  SLEEP_WAITS = 3,  // Of a frame's waits; the others are waits for a CPU.
  BAND_BUCKETS = 2,
  MAX_CELLS = 32768,
  QUICK_CELLS = 4096,
  WORTH_A_FILE_NS = 16000,          // The cell of a shorter call has no file.
  WAIT_PLACES = MAX_CELLS / 4 * 5,  // The size of the table of known_wait.
  WAIT_NUMBER_BITS = 16,
  MAX_WAIT_STACKS = 3072,  // Those with a user's part.
  MAX_CALLER_STACKS = 1024,
  MAX_STACKS = MAX_WAIT_STACKS + MAX_CALLER_STACKS + 1024,
  LOCK_PLACES = 4096,
  STACK_LAYOUTS = 1024,
  KERNEL_FRAMES = 48,
  USER_REGISTERS = 33,
  USER_STACK_SIZE = 8192,
  SHALLOW_STACK_SIZE = 2048,
  DEEP_STACK_SIZE = 16384,
  SWAPPED_RETURNS = 8,
  CALLER_WORDS = 32,         // So many words at the top of a stack tell its callers apart.
  SAMPLES_PER_SECOND = 499,  // A prime, so that it does not keep step with a program's timers.
};

// The first word of each record in the ring buffer.
enum event_type {
  EVENT_CALL,
  EVENT_STACK,
  EVENT_CALL_STACK,
  EVENT_PROCESS_ENDED,
  EVENT_SAMPLE,
  EVENT_INSPECTED,
  EVENT_SPILLED_WAIT,
  EVENT_CGROUP,
  EVENT_DELAY,
  EVENT_EARLIER_RETURN,
};

enum activity { ON_CPU, IN_RUNQUEUE, SLEEPING, BLOCKED, INTERRUPTED, ACTIVITY_COUNT };

enum actor_kind {
  ACTOR_UNKNOWN,
  ACTOR_TASK,
  ACTOR_IDLE,
  ACTOR_IRQ,
  ACTOR_VECTOR,
  ACTOR_SOFTIRQ,
  ACTOR_GO,  // Go's scheduler.
  ACTOR_QUOTA,
};

// Who woke a thread, or had its CPU. A task and an irq have a name; the others have a number.
// That of a task that had the CPU is 1 if it is a real-time task.
struct actor {
  __u64 name[2];
  __u64 pid : 24;
  __u64 tid : 24;
  __u64 kind : 8;
  __u64 number : 8;
};

// What a wait was for. The first kinds are locks.
enum object_kind {
  OBJECT_NONE,
  OBJECT_FUTEX,        // Its address, below the low bits of the process's id if it is private.
  OBJECT_KERNEL_LOCK,  // Its address.
  OBJECT_FILE_LOCK,    // As io.file.
  OBJECT_PEER,         // The id of a text.
  OBJECT_CGROUP,       // Its id.
  OBJECT_CPU_CGROUP,   // Its id in the cpu hierarchy of cgroup v1.
};

enum { FUTEX_ADDRESS_BITS = 48 };

static inline __attribute__((always_inline)) int is_lock(__u32 object_kind) {
  return object_kind - OBJECT_FUTEX <= OBJECT_FILE_LOCK - OBJECT_FUTEX;
}

struct off_cpu {
  __u64 stack;  // The id of a stack_event; 0 for none.
  struct actor actor;
  __u64 object;
  __u16 object_kind;
  __u16 activity;
  // 1 + the number of a known_wait whose actor and stack are those of the lock's holder; or 0.
  __u32 holder;
};

// Each different wait is kept once. Its place in their table is its number.
struct known_wait {
  struct off_cpu wait;
  __u64 hash;
  __u32 taken;
  __u32 pad;
};

struct queue_times {
  // The queue in which a thread waits for a CPU, and for how long that had been throttled at the
  // start.
  __u64 run_queue;
  __u64 throttled_ns;
  // The task_group of that queue, the nearest one with a quota, and for how long that quota had
  // throttled at the start.
  __u64 group;
  __u64 inner_quota;
  __u64 inner_quota_ns;
};

struct thread_times {
  __u64 off_since_ns;  // 0 while it is on a CPU.
  __u64 woken_at_ns;
  __u64 off_activity;
  struct off_cpu wait;
  struct queue_times queue;
};

// These are above the count in frame_times.switches.
#define FRAME_ON_LOCK (1U << 31)
#define FRAME_HAS_EVENTS (1U << 30)   // User space has samples or waits for it, and needs its end.
#define FRAME_WAS_AWAY (1U << 29)     // So far only its leaving the CPU may have been seen.
#define FRAME_UNEXPLAINED (1U << 28)  // The kernel did not report its return to the CPU.
#define FRAME_SWITCHES (FRAME_UNEXPLAINED - 1)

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
      __u8 cause : 7;
      __u8 on_lock : 1;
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
  __u64 passed_over;  // So many calls for each that is inspected; see measure/inspection.bpf.h.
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

// Who has had a lock of late; see measure/locks.bpf.h.
struct lock_history {
  __u64 lock;
  __u64 passed_ns;  // When a waiter was last woken.
  // The longest recent hold. `holder` is as in struct off_cpu.
  __u64 from_ns;
  __u64 to_ns;
  __u64 holder;
};

// The kernel's lock that a task is trying to get.
struct wanted_lock {
  __u64 task;
  __u64 lock;
};

// A return address that a return probe has swapped for that of its trampoline.
struct swapped_return {
  __u64 stack_pointer;  // At the call's entry.
  __u64 address;
};

// What user space needs to unwind a thread's own stack.
struct user_stack {
  __u64 space;  // As in a call_stack.
  __u64 trampoline;
  struct swapped_return swapped[SWAPPED_RETURNS];
  __u64 registers[USER_REGISTERS];  // The start of the task's struct pt_regs.
  __u64 size;
  __u8 bytes[DEEP_STACK_SIZE];
};

// A stack that has not been seen before, or a sample. It may end before `user`, or in its bytes.
struct stack_event {
  __u32 type;  // EVENT_STACK or EVENT_SAMPLE
  __u32 pid;
  __u64 id;
  __u64 time_ns;
  // Of a sample: the owners of the slots whose calls it is in.
  __u64 owners[1 + LANES];
  __u64 oldest_ns;  // No call of the first owner that has not ended began before this.
  __u64 cgroup;     // The thread's.
  __u64 kernel_frames;
  __u64 kernel[KERNEL_FRAMES];
  struct user_stack user;
};

// An entry of frame_times.waits that had to make room for another.
struct spilled_wait {
  __u64 type;  // EVENT_SPILLED_WAIT
  __u64 owner;
  __u64 start_ns;  // The call's.
  __u64 entry;
};

// A cgroup that a wait names, and which may be gone by the end of the run.
struct cgroup_event {
  __u32 type;  // EVENT_CGROUP
  __u32 object_kind;
  __u64 id;
};

ABI_SIZE(off_cpu, 48);
ABI_SIZE(known_wait, 64);
ABI_SIZE(thread_times, 112);
ABI_SIZE(frame_times, 80);
ABI_SIZE(cell, 128);
ABI_SIZE(cell_wait_key, 24);
