// Slots that belong to a process, and to none of its threads: those of goroutines, and of spans
// with ids.
#pragma once

#include "abi/types.h"

enum { PROCESS_TALLIES = 1024 };

// A process that may have such slots has exited, or has started another program.
struct process_event {
  __u32 type;  // EVENT_PROCESS_ENDED
  __u32 pad;
  __u64 process;  // As slot.process.
};
