// Calls that end somewhere else than they began, such as disk requests. The object that goes from
// one end to the other owns a slot, with one frame, for as long as the call lasts.
#pragma once

#include "core/calls.bpf.h"

// Null if there is no room. If the object has a slot already, its earlier call ended unseen.
static __always_inline struct slot* claim_object(__u64 object) {
  drop_owner(object);
  struct slot* slot = claim_slot(object, false);
  if (slot) slot->of_object = true;
  return slot;
}

// The kernel passes a request from hand to hand, but any number of threads can have one id at the
// same time. So whoever wants to end such a call holds its slot first. The holders are counted in
// the upper half of the slot's lock, and rivals may all give up.
enum { HOLDER = 1 << 16 };

static __always_inline void let_go(struct slot* slot) {
  add_with_barrier(&slot->lock, -HOLDER);
}

static __always_inline bool hold(struct slot* slot, __u64 owner) {
  add_with_barrier(&slot->lock, HOLDER);
  if (READ_ONCE(slot->lock) / HOLDER == 1 && READ_ONCE(slot->owner) == owner) return true;
  let_go(slot);
  return false;
}

// The slot of the object's call, held; or null if it has none under way.
static __noinline struct slot* hold_object(__u64 object) {
  struct slot* slot = find_slot(object);
  if (!slot || !hold(slot, object)) return NULL;
  if (READ_ONCE(first_frame(slot)->start_ns) != FRAME_FREE) return slot;
  let_go(slot);
  return NULL;
}

// An owner that stands for a hash. It is neither an address in the kernel nor an interrupt's.
static __always_inline __u64 hashed_owner(__u64 hash) {
  return hash >> 2 | 1ULL << 62;
}
