// The part of a call's time that it did not spend in other traced calls.
#pragma once

#include "core/frames.bpf.h"
#include "core/rows.bpf.h"

// The time in the traced calls that this one has made.
static __always_inline __u64* nested_ns(struct frame* frame) {
  return frame_part(frame, SELF_TIME);
}

static __always_inline void begin_self_time(struct slot* slot, struct frame* frame, bool counts) {
  *nested_ns(frame) = 0;
}

static __always_inline void end_self_time(struct slot* slot, struct frame* frame,
                                          struct row_ref row, const struct ending* ending) {
  const __u64 ns = ending->ns;
  const __u64 index = ending->frame_index;
  struct frame* outer = frame_at(slot, index - 1);
  if (outer) *nested_ns(outer) += ns;
  __u64 nested = *nested_ns(frame);
  // After a tail call both end at one instruction, and the caller's probe may run first.
  const struct frame* inner = index + 1 < slot->depth ? frame_at(slot, index + 1) : NULL;
  if (inner && (__s64)inner->start_ns > FRAME_MUTED)
    nested += ending->start_ns + ns - inner->start_ns;
  if (ns > nested) atomic_add(&row.row->self_ns, ns - nested);
}
