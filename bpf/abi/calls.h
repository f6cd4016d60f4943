// Calls that are reported singly, for --slower-than and --slowest.
#pragma once

#include "abi/keys.h"
#include "abi/measurements.h"

enum { MAX_SLOWEST = 100, SLOWEST_LISTS = 4, SAMPLED_THREADS = 16384 };

// With --explain, the slowest calls that may be idle are kept apart, or they would be all there is.
enum slowest_kind { SLOWEST_BUSY, SLOWEST_ASLEEP, SLOWEST_KINDS };

struct call_record {
  __u32 type;  // EVENT_CALL
  __u32 site;
  __u64 start_ns;
  __u64 ns;
  __s64 result;
  struct task_keys task;
  // Each of the rest is filled in only if the run has its measurement.
  struct io io;
  struct values values;
  struct counter_readings counters;
  __u64 split[ACTIVITY_COUNT];
  struct off_cpu longest_wait;
};

// For --explain: a call whose values count, or to which samples or spilled waits belong.
struct inspected_call {
  struct call_record call;  // Its type is EVENT_INSPECTED.
  struct cell_key cell;
  __u64 owner;
  __u64 caller;  // The id of a stack_event; 0 for none, or KEY_GIVEN_UP.
  __u32 weight;  // How many calls its values stand for.
  __u32 is_outermost;
  __u64 scratch[CALLER_WORDS];
};

struct slowest_list {
  __u32 lock;
  __u32 least;  // The index of the call that goes next.
  __u64 least_ns;
  struct call_record calls[MAX_SLOWEST];
};
