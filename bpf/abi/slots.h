// Slots and their frames: the calls that are under way. docs/architecture.md has a picture.
#pragma once

#include "abi/keys.h"

enum { MAX_DEPTH = 128, ROW_CACHE_SIZE = 4 };

// The values of frame.start_ns that are not times.
enum {
  FRAME_FREE = 0,
  FRAME_MUTED = 1,  // The call is filtered out. It has a frame so that its return is recognised.
};

// A call that has not returned. The parts of the run's measurements follow it.
struct frame {
  __u64 start_ns;
  // With the site, this is what a return is matched by.
  union {
    __u64 stack_pointer;  // Of a function.
    __u64 subject;        // Of a span or a request: a value that both of its ends show.
  };
  __u16 site;
  __u16 cpu : 14;
  __u16 handing_over : 1;  // A user function is between a tail call and its target.
  __u16 jumped_away : 1;   // A user function has made a tail call that cannot be followed.
  // The low half of a user function's return address, for where a stack pointer can mislead.
  __u32 caller;
};

struct cached_row {
  __u64 target_and_cpu;  // 0 for an empty entry.
  __u64 row;
};

// The calls under way for one owner: a task, one kind of interrupt on one CPU, or an object such as
// a disk request. Only programs that act for the owner write to it, apart from `lock` and
// `displaced`.
struct slot {
  __u64 owner;    // 0 for a free slot.
  __u64 entered;  // The calls of all of its owners so far.
  __u32 depth;
  __u16 resident;   // The owner keeps the slot between calls.
  __u16 of_object;  // The owner's calls do not run in one thread.
  __u32 lock;
  __u32 displaced;  // The number of owners that found this slot taken, and use another.
  struct task_keys task;
  __u32 raw_tid;  // The thread for which the THREAD keys were read.
  __u32 found;    // The index of a frame; see core/frames.bpf.h.
  struct cached_row cache[ROW_CACHE_SIZE];
};

ABI_SIZE(frame, 24);
