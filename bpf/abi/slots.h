// Slots and their frames: the calls that are under way. docs/architecture.md has a picture.
#pragma once

#include "abi/keys.h"

enum { MAX_DEPTH = 128, ROW_CACHE_SIZE = 4 };

// The values of frame.start_ns that are not times.
enum {
  FRAME_FREE = 0,
  FRAME_MUTED = 1,  // The call is filtered out. It has a frame so that its return is recognised.
};

// Added to a start time: the kernel may have skipped the call's return, so it can be no sample.
#define FRAME_IN_DOUBT (1ULL << 63)

// A call that has not returned. The parts of the run's measurements follow it.
struct frame {
  __u64 start_ns;
  // With the site, this is what a return is matched by.
  union {
    __u64 stack_pointer;  // Of a function.
    __u64 subject;        // Of a span or a request: a value that both of its ends show.
  };
  union {
    struct {
      __u16 site;
      __u16 cpu : 14;
      __u16 handing_over : 1;  // A user function is between a tail call and its target.
      __u16 jumped_away : 1;   // A user function has made a tail call that cannot be followed.
      // For where the above can mislead: the low half of a user function's return address, a hash
      // of what an interrupt has landed on, or the low half of the time of a disk request.
      __u32 caller;
    };
    __u64 origin;  // All of them, for one store.
  };
};

#define NO_ROW 0xffffffffU

struct cached_row {
  __u32 target_and_cpu;  // NO_ROW for an empty entry.
  __u32 row;
};

// The calls under way for one owner: a task, one kind of interrupt on one CPU, a goroutine, or an
// object such as a disk request. Only programs that act for the owner write to it, apart from
// `lock` and `displaced`.
struct slot {
  __u64 owner;    // 0 for a free slot.
  __u64 entered;  // The calls of all of its owners so far.
  union {
    struct {
      __u16 depth;
      __u16 resident;  // The owner keeps the slot between calls.
    };
    __u32 depth_and_resident;
  };
  __u8 of_object : 1;  // The owner's calls do not run in one thread.
  __u8 of_id : 1;      // The owner is the id of a span.
  __u8 counts;         // The call that is being entered is not filtered out.
  __u16 unbilled;      // 1 + the index of a lost call's frame, for bill_retired(); or 0.
  __u32 lock;
  __u32 displaced;  // The number of owners that found this slot taken, and use another.
  struct task_keys task;
  __u32 raw_tid;  // The thread for which the THREAD keys were read.
  __u32 found;    // A result that the verifier is not to follow; see core/frames.bpf.h.
  struct cached_row cache[ROW_CACHE_SIZE];
  // For abi/processes.h: how many programs the process has started, and below that its id; or 0.
  __u64 process;
};

ABI_SIZE(frame, 24);
