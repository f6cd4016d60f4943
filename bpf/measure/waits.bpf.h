// For --explain: what each call under way has waited for, and for how long.
#pragma once

#include "core/events.bpf.h"
#include "core/frames.bpf.h"
#include "core/slots.bpf.h"

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(struct known_wait));
} known_waits SEC(".maps");

static __always_inline struct thread_times* times_of(struct slot* slot) {
  return has(EXPLAIN) ? slot_part(slot, EXPLAIN) : slot_part(slot, DELAYS);
}

static __always_inline struct frame_times* frame_times_of(struct frame* frame) {
  return frame_part(frame, EXPLAIN);
}

// The two parts of an entry of frame_times.waits.
static __always_inline __u64 wait_ns(__u64 entry) {
  return entry >> WAIT_NUMBER_BITS;
}

static __always_inline __u32 wait_number(__u64 entry) {
  return (__u16)entry;
}

enum { WAIT_IS_NEW = 1 << WAIT_NUMBER_BITS };

// The number of the wait that has this hash, plus WAIT_IS_NEW if it has just got it; or WAIT_PLACES
// if there is no room, or if it has none and `may_add` is false. CPUs that race may give one wait
// two numbers, which user space adds up. It is global, so that the verifier follows its loop once.
__noinline long place_wait(__u64 identity, __u32 may_add) {
  enum { TRIES = 24 };
  __u64 hash = identity;
#pragma nounroll
  for (int i = 0; i < TRIES; i++) {
    hash = scramble(hash + 1);
    const __u32 number = (hash >> 32) * WAIT_PLACES >> 32;
    struct known_wait* known = bpf_map_lookup_elem(&known_waits, &number);
    if (!known) break;
    if (known->hash == identity) return number;
    if (!may_add && !known->taken) break;
    if (!try_lock(&known->taken)) continue;
    known->hash = identity;
    atomic_add(&state.known_waits, 1);
    return number | WAIT_IS_NEW;
  }
  if (may_add) atomic_add(&state.dropped_waits, 1);
  return WAIT_PLACES;
}

static __noinline __u64 hash_wait(const struct off_cpu* wait) {
  const __u64* words = (const __u64*)wait;
  __u64 hash = 1;
  for (__u32 i = 0; i < sizeof *wait / sizeof *words; i++) hash = mix(hash, words[i]);
  return hash | 1;
}

// As the tables fill up, new waits lose the details that make them many: first the ids, and then
// the rest, which counts as a drop.
static __always_inline void simplify_wait(struct off_cpu* wait) {
  const __u32 used = state.known_waits > state.cell_waits ? state.known_waits : state.cell_waits;
  if (likely(used < MAX_CELLS / 2) || place_wait(hash_wait(wait), false) != WAIT_PLACES) return;
  wait->actor.pid = wait->actor.tid = 0;
  if (used < MAX_CELLS / 4 * 3 || !wait->object ||
      place_wait(hash_wait(wait), false) != WAIT_PLACES)
    return;
  wait->object = wait->object_kind = wait->holder = 0;
  atomic_add(&state.dropped_waits, 1);
}

// WAIT_PLACES if there is no room.
static __noinline __u32 number_wait(struct off_cpu* wait) {
  simplify_wait(wait);
  const __u32 place = place_wait(hash_wait(wait), true);
  const __u32 number = place % WAIT_IS_NEW;
  struct known_wait* known =
      place & WAIT_IS_NEW ? bpf_map_lookup_elem(&known_waits, &number) : NULL;
  if (!known) return place % WAIT_IS_NEW;
  known->wait = *wait;
  struct cgroup_event* event =
      wait->object_kind >= OBJECT_CGROUP ? reserve_routine_event(sizeof *event) : NULL;
  if (event) {
    *event = (struct cgroup_event){EVENT_CGROUP, wait->object_kind, wait->object};
    submit_event(event);
  }
  return place % WAIT_IS_NEW;
}

static __always_inline const struct off_cpu* known_wait_of(__u64 entry) {
  const __u32 number = wait_number(entry);
  const struct known_wait* known = entry ? bpf_map_lookup_elem(&known_waits, &number) : NULL;
  return known ? &known->wait : NULL;
}

// The lock of the call's longest wait for one, or 0.
static __noinline __u64 main_lock(const struct frame_times* own) {
  __u64 lock = 0, longest = 0;
#pragma nounroll
  for (int i = 0; i < SLEEP_WAITS; i++) {
    const struct off_cpu* wait = known_wait_of(own->waits[i]);
    if (!wait || !is_lock(wait->object_kind) || own->waits[i] < longest) continue;
    longest = own->waits[i];
    lock = wait->object;
  }
  return lock;
}

// A call keeps its longest waits, and its latest, which may be short and yet come back often.
// Returns the entry that has made room, or 0.
static __always_inline __u64 keep_wait(__u64* entries, int count, __u64 entry) {
  __u64* least = entries;
#pragma unroll
  for (int i = 0; i < count; i++) {
    if (entries[i] && wait_number(entries[i]) == wait_number(entry)) {
      entries[i] += entry - wait_number(entry);
      return 0;
    }
    if (entries[i] < *least) least = &entries[i];
  }
  const __u64 displaced = *least;
  *least = entry;
  return displaced;
}

// User space keeps the wait until the call ends. It is global, so that the verifier follows it
// once.
__noinline int spill_wait(__u64 owner, __u64 start_ns, __u64 entry) {
  struct spilled_wait* event = reserve_routine_event(sizeof *event);
  if (!event) {
    atomic_add(&state.dropped_waits, 1);
    return 0;
  }
  *event = (struct spilled_wait){EVENT_SPILLED_WAIT, owner, start_ns, entry};
  submit_routine_event(event);
  return 0;
}

// Adds `entry` to the waits of each call of the slot.
static __noinline int keep_in_frames(struct slot* slot, __u64 entry, bool is_queued, __u32 flags) {
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < slot->depth; i++) {
    struct frame* frame = frame_at(slot, i);
    if (!frame || frame->start_ns == FRAME_MUTED) continue;
    struct frame_times* own = frame_times_of(frame);
    own->switches |= flags;
    // A sleep and the wait for a CPU after it would displace each other, so each has its places.
    const __u64 displaced =
        is_queued ? keep_wait(own->waits + SLEEP_WAITS, FRAME_WAITS - SLEEP_WAITS, entry)
                  : keep_wait(own->waits, SLEEP_WAITS, entry);
    if (!displaced || frame->start_ns == FRAME_FREE) continue;
    own->switches |= FRAME_HAS_EVENTS;
    spill_wait(slot->owner, frame->start_ns, displaced);
  }
  return 0;
}

// Adds time and `switches` to each call of the slot.
static __noinline int add_time_away(struct slot* slot, enum activity activity, __u64 ns,
                                    __u32 switches) {
  __u64 part = activity - 1;
  barrier_var(part);
  if (part >= ACTIVITY_COUNT - 1) return 0;
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < slot->depth; i++) {
    struct frame* frame = frame_at(slot, i);
    // One that seems free may have read the clock already.
    if (!frame || frame->start_ns == FRAME_MUTED) continue;
    frame_times_of(frame)->away_ns[part] += ns;
    frame_times_of(frame)->switches += switches;
  }
  return 0;
}

// Call it when the thread runs though its slot says that it is off the CPU. `ended` is of a call
// that has just ended, or null.
static __noinline int doubt_times(struct slot* slot, struct frame_times* ended) {
  struct thread_times* times = times_of(slot);
  times->off_since_ns = times->woken_at_ns = 0;
  times->wait.object = times->wait.object_kind = times->wait.holder = 0;
  if (ended) ended->switches |= FRAME_UNEXPLAINED;
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < slot->depth; i++) {
    struct frame* frame = frame_at(slot, i);
    if (frame) frame_times_of(frame)->switches |= FRAME_UNEXPLAINED;
  }
  return 0;
}

// Bills a wait to each call of the slot. Every switch ends with a wait for a CPU, which counts it.
static __always_inline void add_to_frames(struct slot* slot, struct off_cpu* wait,
                                          enum activity activity, __u64 ns, bool ends_switch) {
  add_time_away(slot, activity, ns, ends_switch);
  if (ns == 0) return;
  wait->activity = activity;
  const __u32 flags = is_lock(wait->object_kind) ? FRAME_ON_LOCK : 0;
  const __u64 number = number_wait(wait);
  if (number != WAIT_PLACES)
    keep_in_frames(slot, ns << WAIT_NUMBER_BITS | number, activity == IN_RUNQUEUE, flags);
}
