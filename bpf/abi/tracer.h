// The structs that the tracer's BPF programs and its C++ share. Those of files and of --explain
// are in files_abi.h and explain_abi.h.
#pragma once

#include "abi/bucket.h"
#include "abi/explain.h"
#include "abi/files.h"
#include "abi/task_filter.h"

enum {
  MAX_SITES = 4096,
  MAX_DEPTH = 128,
  SYSCALL_NUMBERS = 1024,
  ROW_CACHE_SIZE = 4,
  ROW_EXTREMES = 3,
  MAX_SLOWEST = 100,
  SLOWEST_LISTS = 4,
  SAMPLED_THREADS = 16384,
};

// Constants that C++ rewrites in a program's instructions: the upper half finds them.
#define PATCH_COOKIE 0x5174e000U
#define PATCH_PREEMPT_COUNT 0x5174e001U
#define PATCH_TAIL_CALL 0x5174e002U
#define PATCH_BARRIER 0x5174e003U

// The order is that of nesting: a call can contain calls of its own kind, or of one before it.
// Spans need not nest, and a request belongs to no thread.
enum site_kind { SITE_KERNEL, SITE_SYSCALL, SITE_USER, SITE_SPAN, SITE_REQUEST };

enum site_flag {
  // Its return can come under another number, as with execve and rt_sigreturn.
  SITE_CHANGES_NUMBER = 1 << 0,
  // A new task returns 0 from it, as from fork.
  SITE_RETURNS_TWICE = 1 << 1,
  // The kernel skips its return probe when it runs out of them, as it does with kretprobes.
  SITE_MAY_MISS_RETURN = 1 << 2,
  // A call can be left without a return, as by an exception.
  SITE_MAY_UNWIND = 1 << 3,
  // A span whose first tracepoint can fire again before it ends.
  SITE_REPEATS_BEGIN = 1 << 4,
  // A span that is told from others by the tracepoints' first argument.
  SITE_KEYED_BY_ARGUMENT = 1 << 5,
  // A positive result is a number of bytes.
  SITE_RETURNS_BYTES = 1 << 6,
  // It is timed by a probe on each return instruction.
  SITE_OWN_RETURNS = 1 << 7,
};

// One place where calls are timed. A target has several when the compiler made copies of it.
struct site {
  __u16 target;
  __u8 kind;
  __u8 flags;
  __u8 result_size;     // 4 or 8; 0 if the result cannot be an errno.
  __u8 argument_words;  // fexit finds the result after them.
  struct io_arguments io;
  __u8 pad[4];
};

// Set beside a site's number on a user function's return probe.
enum return_flag {
  // It also sees calls of other functions, or calls that have been recorded already.
  RETURN_SHARED = 1 << 16,
  // It is on a tail call that cannot be followed.
  RETURN_JUMPS_AWAY = 1 << 17,
  // If the call has jumped away, or does so here, only a RETURN_AFTER_CALL may yet end it.
  RETURN_MAY_COME_BACK = 1 << 18,
  // It is in a caller, on the instruction to which the call returns.
  RETURN_AFTER_CALL = 1 << 19,
  // It is on the first instruction of a function that a tail call leads to.
  RETURN_ARRIVES = 1 << 20,
  // It is on such a tail call.
  RETURN_HANDS_OVER = 1 << 21,
  // No call ends there.
  RETURN_PASSES = 1 << 22,
};

enum syscall_abi { ABI_NATIVE, ABI_COMPAT, ABI_X32, ABI_COUNT };

// For each ABI, the site of one number plus 1; 0 if it is not traced.
union syscall_sites {
  __u16 site[4];
  __u64 any;
};

// In syscall_sites: not traced itself, but a SITE_CHANGES_NUMBER call can return as this.
#define SYSCALL_ALIAS 0xffffU

enum key_part {
  BY_COMM = 1 << 0,
  BY_PID = 1 << 1,
  BY_TID = 1 << 2,
  BY_CPU = 1 << 3,
  BY_ERRNO = 1 << 4,
  BY_CGROUP = 1 << 5,
  BY_FILE = 1 << 6,
  BY_FS = 1 << 7,
};

enum { SERVING_SOFTIRQ = 0x100 };

enum preempt_source {
  PREEMPT_UNKNOWN,
  PREEMPT_BY_TYPE,
  PREEMPT_BY_ADDRESS,
  PREEMPT_BY_RUNQUEUE,
  PREEMPT_IN_TASK
};

// Read-only once loaded, so the verifier deletes whatever a run does not use.
struct settings {
  __u32 by;
  __u32 tracked;   // The parts of a thread's key that are kept up to date: `by`, and those for
                   // records.
  __u32 filtered;  // Most calls are not for us, so it pays to look before reading the clock.
  __u32 self_time;
  __u32 several_stacks;  // A traced program switches stacks, so addresses do not order its frames.
  __u32 site_in_cookie;
  __u32 changes_number;  // Some site has SITE_CHANGES_NUMBER.
  __u32 thread_slots;
  __u32 max_residents;
  __u32 max_depth;
  __u32 frame_size;
  __u32 first_frame;     // Its offset in a slot.
  __u32 first_pool_row;  // Each target's overflow row comes before it.
  __u32 max_cpu_rows;
  __u32 preempt_source;
  __u32 hardirq_shift;
  __u32 interrupt_bits;  // Those of the preempt count that only an interrupt sets.
  __u16 has_spans;
  __u16 never;  // Always 0, for code that the verifier must see and never follow.
  __u64 preempt_offset;
  __u64 per_cpu_offsets;  // The address of the kernel's __per_cpu_offset.
  __u32 typed_registers;  // bpf_task_pt_regs() can be called (5.15, with the kernel's BTF).
  __u32 io;               // Each frame is followed by a struct io.
  __u32 explain;          // And that by a struct frame_times; each thread by a struct thread_times.
  __u32 counters;
  __u32 count_bytes;
  __u32 slowest;
  __u64 detail_mask;      // The bits of io.detail that are part of the key.
  __u64 slower_than_ns;   // Calls that take at least this long go to user space; 0 for none.
  __u32 slow_per_second;  // 0 for no limit.
  __u32 only_sampled;     // And only those during which the sampler saw their thread.
};

enum loss {
  LOST_RETURN_MISSED,
  LOST_NEVER_RETURNED,
  LOST_TOO_DEEP,
  LOST_NO_ROOM,
  LOST_END_UNSEEN,
  LOSS_COUNT
};

struct state {
  __u32 enabled;
  __u32 registers_offset;  // Of a task's user registers in its kernel stack; see stacks.bpf.h.
  __u64 slowest_floor_ns;  // A call that is no slower than this is not among the slowest.
  __u64 pad2[6];           // Every call reads the cache line above, and what follows is written.
  __u64 lost[LOSS_COUNT];
  __u64 entered_without_slot;
  __u64 unmatched_returns;
  __u32 residents;
  __u32 pool_rows;
  __u32 cpu_rows;
  __u32 file_cells;
  __u64 first_threads_ended;
  __u64 user_stacks;
  __u64 dropped_waits;  // Those that found no room, for themselves or for their stacks.
  __u64 slow_second_start_ns;
  __u64 slow_in_second;
  __u64 slow_skipped;
};

// IN_UNKNOWN is for a disk request that nobody was seen to submit.
enum context { IN_TASK, IN_SOFTIRQ, IN_HARDIRQ, IN_NMI, IN_UNKNOWN, CONTEXT_COUNT };

// In row_key.error: this call's result says nothing about success.
#define ERROR_UNKNOWN 0xffffU

// The parts that the run is not keyed by are 0.
struct row_key {
  __u64 comm[2];
  __u64 cgroup;
  __u64 file;
  __u64 detail;
  __u32 pid;
  __u32 tid;
  __u16 target;
  __u16 cpu;
  __u16 error;
  __u16 context;
};

struct extremes {
  __u64 inverted_min_ns;  // So that a row of zeros is empty.
  __u64 max_ns;
  __u32 lock;
  __u32 pad;
};

// A key has one row or several, which user space adds up. Its counters only grow.
struct row {
  struct row_key key;
  __u32 lock;
  __u32 pad;
  __u64 sum_ns;
  __u64 self_ns;
  __u64 bytes;
  struct extremes extremes[ROW_EXTREMES];
  __u64 buckets[BUCKET_COUNT];
  __u64 pad2[3];
};

// In frame.start_ns, beside real times.
enum {
  FRAME_FREE = 0,
  FRAME_MUTED = 1,  // Filtered out. It stands here so that its return is recognised.
};

// A call that has not returned.
struct frame {
  __u64 start_ns;
  __u64 mark;       // What its return will show too: a stack address, or a span's argument.
  __u64 nested_ns;  // The time in the traced calls that it made.
  __u16 site;
  __u16 cpu : 14;
  __u16 handing_over : 1;  // A user function is between a tail call and its target.
  __u16 jumped_away : 1;   // A user function has made a tail call that cannot be followed.
  // Of a user function: part of the return address, where a stack address can mislead.
  __u32 caller;
};

struct cached_row {
  __u64 variant;
  __u64 file;
  __u64 detail;
  __u64 row;
};

// The calls under way in one thread, or in one kind of interrupt on one CPU. Only its owner writes
// to it, apart from `lock` and `displaced`. Its frames follow it.
struct thread {
  __u64 owner;
  __u64 entered;  // By all of its owners so far.
  __u32 depth;
  __u32 resident;  // It keeps the slot between calls.
  __u32 lock;
  __u32 displaced;  // The number of owners that found this slot taken, and live elsewhere.
  struct row_key key;
  __u32 raw_tid;
  __u32 found;  // The index of a frame; see frames.bpf.h.
  struct cached_row cache[ROW_CACHE_SIZE];
  // That of the call being entered. On the stack, the verifier would follow its every value.
  struct io next_io;
};

// One call, for --slower-than and --slowest.
struct call_record {
  __u32 type;  // EVENT_CALL
  __u32 site;
  __u64 start_ns;
  __u64 ns;
  __s64 result;
  struct row_key who;
  struct io io;
  __u64 split[ACTIVITY_COUNT];
  struct off_cpu longest_wait;
};

struct slowest_list {
  __u32 lock;
  __u32 least;  // The index of the call that goes next.
  __u64 least_ns;
  struct call_record calls[MAX_SLOWEST];
};

ABI_SIZE(site, 16);
ABI_SIZE(settings, 136);
ABI_SIZE(state, 184);
ABI_SIZE(row_key, 56);
ABI_SIZE(row, 3072);
ABI_SIZE(frame, 32);
ABI_SIZE(thread, 256);
ABI_SIZE(call_record, 192);
