// The counts of the -e events.
#pragma once

#include "abi/types.h"

enum { MAX_COUNTERS = 4 };

// Totals that only grow, or the difference of two that is one call's own.
struct counter_readings {
  __u64 values[MAX_COUNTERS];
  __u64 failed_reads;
};

struct thread_counters {
  // A thread's count of an event is its CPU's count plus this offset.
  struct counter_readings offsets;
  __u64 switched_out;
};
