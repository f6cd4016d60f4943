// The table of measurements: what a run can measure in each call, besides its latency.
#pragma once

#include "abi/delays.h"
#include "abi/explain.h"
#include "abi/files.h"
#include "abi/goroutines.h"
#include "abi/values.h"

// A measurement is a feature, and has a file in measure/. A run that uses it makes every slot and
// every frame longer by the two sizes in its line; slot_part() and frame_part() find those bytes.
// The last three columns name its hooks, which run in the table's order:
//   begin(slot, frame, counts)      at the entry; `counts` is false for a call that is filtered out
//   end(slot, frame, row, ending)   at the return of a call that counts
//   describe(frame, record)         after `end`, for a call that is reported singly
#define MEASUREMENTS(X)                                                                            \
  X(SELF_TIME, 0, sizeof(__u64), begin_self_time, end_self_time, SKIP)                             \
  X(FILE_IO, sizeof(struct io), sizeof(struct io), begin_io, SKIP, describe_io)                    \
  X(VALUES, sizeof(struct values), (1 + settings.value_count) * sizeof(__u64), begin_values, SKIP, \
    describe_values)                                                                               \
  X(GOROUTINES, sizeof(struct goroutine), 0, SKIP, SKIP, SKIP)                                     \
  X(BYTES, 0, 0, SKIP, end_bytes, SKIP)                                                            \
  X(COUNTERS, sizeof(struct thread_counters), sizeof(struct counter_readings), begin_counters,     \
    end_counters, describe_counters)                                                               \
  X(EXPLAIN, sizeof(struct thread_times), sizeof(struct frame_times), begin_explain, end_explain,  \
    describe_explain)                                                                              \
  X(DELAYS, sizeof(struct thread_delay), sizeof(struct frame_delay), begin_delays, end_delays,     \
    SKIP)                                                                                          \
  X(RUNQ, sizeof(struct runq_thread), sizeof(struct delay), SKIP, end_runq, describe_runq)
