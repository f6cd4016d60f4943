// The tracer's settings and its global counters.
#pragma once

#include "abi/call_stacks.h"
#include "abi/calls.h"
#include "abi/features.h"
#include "abi/processes.h"
#include "abi/rows.h"
#include "abi/sites.h"
#include "abi/slots.h"
#include "abi/spans.h"

// A patch point is a 64-bit constant, an operand or a call in a program's instructions, which the
// loader rewrites. These are the constant's upper half, the operand, or the number of the helper.
#define PATCH_COOKIE 0x5174e000U
#define PATCH_PREEMPT_COUNT 0x5174e001U
#define PATCH_TAIL_CALL 0x5174e002U
#define PATCH_BARRIER 0x5174e003U
#define PATCH_PROGRAMS_ACTIVE 0x5174e004U
#define PATCH_FILE_TYPE 0x5174e005U
#define PATCH_CAST 0x5174e006U
#define PATCH_SESSION_IS_RETURN 0x5174e007U
#define PATCH_SESSION_COOKIE 0x5174e008U
#define PATCH_PREEMPT_OFFSET 0x5174e009U
#define PATCH_INTERRUPT_BITS 0x5174e00aU

enum { EVENT_RING_SIZE = 4 << 20 };

enum { SERVING_SOFTIRQ = 0x100 };

// The most targets and keys that the lost calls are told apart by.
enum { MAX_LOSSY_ROWS = 2048 };

enum preempt_source {
  PREEMPT_UNKNOWN,
  PREEMPT_BY_TYPE,
  PREEMPT_BY_ADDRESS,
  PREEMPT_BY_RUNQUEUE,
  PREEMPT_IN_TASK
};

// They are read-only once loaded, so the verifier knows their values.
struct settings {
  __u64 by;  // A bit for each key of the rows.
  __u32 slot_count;
  __u32 slot_probes;  // How many slots an owner tries.
  __u32 max_residents;
  __u32 max_open_ids;
  __u32 max_depth;
  __u32 frame_size;
  __u32 first_frame;     // Its offset in a slot.
  __u32 first_pool_row;  // Each target's overflow row comes before it.
  __u32 max_cpu_rows;
  __u32 pool_size;
  __u32 recycles_rows;  // User space frees rows in the pool.
  __u32 key_words;
  __u32 key_parts;  // How many keys those words belong to.
  // See core/admission.bpf.h.
  __u32 max_keys;
  __u32 max_late_keys;
  __u32 max_overflow_keys;
  __u32 preempt_source;
  __u32 hardirq_shift;
  __u64 preempt_offset;
  __u64 per_cpu_offsets;  // The address of the kernel's __per_cpu_offset.
  __u64 slower_than_ns;
  __u32 slow_per_second;  // 0 for no limit.
  __u32 only_sampled;     // Send only the slow calls during which the sampler saw their thread.
  __u32 slowest;
  __u32 counters;
  __u32 surveys;          // See Request::survey.
  __u32 knows_idle;       // A system call's idle sleep is idle in each of the run's targets.
  __u32 user_reads_lock;  // See kernel::user_reads_take_lock().
  __u32 never;            // Always 0, for code that the verifier must see and never follow.
  __u32 value_count;
  __u32 condition_count;          // Those values come first.
  __u32 late_values;              // A bit for each that can be pending.
  __u32 plain_values;             // A bit for each that takes nothing but its first narrowing.
  __u16 value_forms[MAX_VALUES];  // A bit for each form that a value has at some site.
  __u8 key_values[KEY_COUNT];     // Which value a key is, if it is AS_VALUE.
  // By feature: where a measurement's part is in a slot, and in a frame.
  __u16 slot_parts[FEATURE_COUNT];
  __u16 frame_parts[FEATURE_COUNT];
};

enum loss {
  LOST_RETURN_MISSED,
  LOST_NEVER_RETURNED,
  LOST_TOO_DEEP,
  LOST_NO_ROOM,
  LOST_END_UNSEEN,
  LOST_PUSHED_OUT,
  LOST_NO_ID,
  LOSS_COUNT
};

struct state {
  // The number of slots while calls are counted, and 0 before and after; see home_with_depth().
  __u32 enabled;
  __u32 registers_offset;  // Of a task's user registers in its kernel stack; see
                           // measure/arguments.bpf.h.
  __u64 slowest_floor_ns;  // A call that is no slower than this is not among the slowest.
  __u64 slowest_floors_ns[SLOWEST_KINDS];  // The same for each kind.
  __u64 delay_step_ns;                     // See measure/draws.bpf.h; 0 to draw none.
  __u64 awaits_earlier_calls;              // See report_earlier_return().
  __u64 pad2[2];  // Every call reads the cache line above, and what follows is written.
  __u64 lost[LOSS_COUNT];
  __u64 entered_without_slot;
  __u64 unmatched_returns;
  __u32 residents;
  __u32 pool_rows;
  __u32 cpu_rows;
  __u32 file_cells;
  // See core/admission.bpf.h.
  __u32 own_keys;
  __u32 overflow_keys;
  __u32 overflowed;
  __u32 given_up;
  __u64 texts_learnt;
  __u64 texts_of_calls;
  __u64 relay_rescues;  // The events that the first copy of a relay missed, and another saw.
  __u64 first_threads_ended;
  __u64 worker_requests;  // See LatencyReport::worker_requests.
  __u32 wait_stacks;
  __u32 caller_stacks;
  __u32 known_waits;
  __u32 cell_waits;
  __u64 reader_woken_ns;
  __u64 dropped_samples;
  __u64 dropped_values;
  __u64 dropped_waits;  // The waits that found no room, for themselves or for their stacks.
  __u64 slow_second_start_ns;
  __u64 slow_in_second;
  __u64 slow_skipped;
  __u32 open_ids;  // The spans that have an id and no end yet.
  __u32 delays_drawn;
};

ABI_SIZE(state, 288);
