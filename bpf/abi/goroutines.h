// What BPF and C++ share about Go.
#pragma once

#include "abi/types.h"

// The cookie of a probe in Go's runtime; userfunc::GoEvent says where each is.
enum go_event { GO_EXITS, GO_ENDS, GO_WAKES, GO_RECOVERS, GO_RESUMES, GO_PARKS, GO_YIELDS };

// A Go function's probe adds one of these to its site.
enum go_step { GO_ENTERS, GO_RETURNS, GO_RESTARTS };

// A thread runs one of the program's goroutines at a time. On top of that it can be in the
// runtime's code on its system stack, and in a signal handler, each of which has a goroutine's
// record too.
enum { LANES = 3 };

// The owners that were bound to a thread last. The first is the program's goroutine.
struct lanes {
  __u64 owners[LANES];
};

// A goroutine's part of its slot.
struct goroutine {
  __u64 thread;      // The task that runs it now, or 0. It is kept only for --explain and -e.
  __u64 restarting;  // The stack pointer of a call that is about to pass its entry again, or 0.
};
