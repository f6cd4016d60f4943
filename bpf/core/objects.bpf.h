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
