// Counts the lost calls of each row, so that a loss which is heavy in one row shows, however light
// it is in the whole run. Calls that never returned are not among them: they have no latency.
#pragma once

#include "core/keys.bpf.h"

// By a row_key, which the loader shortens as for the map `keys`.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(value_size, sizeof(__u64));
} row_losses SEC(".maps");

static __always_inline int bill_loss(const struct row_key* key) {
  const __u64 zero = 0;
  // Inside a helper that holds a lock of the kernel's, it must not ask for one.
  if (!has(SPANS) || !READ_ONCE(*own_locking_count())) insert_new(&row_losses, key, &zero);
  __u64* lost = bpf_map_lookup_elem(&row_losses, key);
  if (lost) atomic_add(lost, 1);
  return 0;
}

// For a call that has no frame, and so no values of the CALL keys.
static __noinline int count_unframed_call(const struct task_keys* task, __u32 site,
                                          enum loss reason) {
  struct row_key key = {};
  __u64* word = start_row_key(&key, task, site_at(site)->target);
#define PACK_UNKNOWN(NAME, ...) \
  if (has(BY_##NAME)) *word++ = KEY_UNKNOWN;
  KEYS(SKIP, SKIP, PACK_UNKNOWN, SKIP)
  bill_loss(&key);
  count_loss(reason);
  return 0;
}

// Bills the call that was retired last. If one event has retired several nested calls, only the
// innermost is billed: doing this in the loops over frames would double the verifier's work.
static __noinline int bill_retired(struct slot* slot) {
  struct frame* frame = frame_at(slot, (__u64)READ_ONCE(slot->unbilled) - 1);
  if (!frame) return 0;
  slot->unbilled = 0;
  if (has(VALUES)) forget_pending(frame);
  struct row_key key = {};
  const struct ending unseen = {.site = frame->site};
  __u64* word = start_row_key(&key, &slot->task, site_at(frame->site)->target);
#define PACK_FROM_FRAME(NAME, name, ...) \
  if (has(BY_##NAME))                    \
    *word++ =                            \
        BY_##NAME == BY_ERRNO || BY_##NAME == BY_LOCK ? KEY_UNKNOWN : key_##name(frame, &unseen);
  KEYS(SKIP, SKIP, PACK_FROM_FRAME, SKIP)
  return bill_loss(&key);
}
