// Runs the hooks of the measurements in abi/measurements.h that the run has.
#pragma once

#include "measure/cells.bpf.h"
#include "measure/counters.bpf.h"
#include "measure/delays.bpf.h"
#include "measure/file_io.bpf.h"
#include "measure/self_time.bpf.h"
#include "measure/values.bpf.h"

static __always_inline void begin_measurements(struct slot* slot, struct frame* frame,
                                               bool counts) {
#define BEGIN_HOOK(NAME, slot_bytes, frame_bytes, begin, end, describe) \
  if (has(NAME)) begin(slot, frame, counts);
  MEASUREMENTS(BEGIN_HOOK)
}

static __always_inline void end_measurements(struct slot* slot, struct frame* frame,
                                             struct row_ref row, const struct ending* ending) {
#define END_HOOK(NAME, slot_bytes, frame_bytes, begin, end, describe) \
  if (has(NAME)) end(slot, frame, row, ending);
  MEASUREMENTS(END_HOOK)
}

static __always_inline void describe_measurements(struct frame* frame, struct call_record* record) {
#define DESCRIBE_HOOK(NAME, slot_bytes, frame_bytes, begin, end, describe) \
  if (has(NAME)) describe(frame, record);
  MEASUREMENTS(DESCRIBE_HOOK)
}
