// For --explain: what each call under way has waited for, and for how long.
#pragma once

#include "core/frames.bpf.h"
#include "core/slots.bpf.h"

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(struct known_wait));
} known_waits SEC(".maps");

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

// The number of the wait that has these words, or WAIT_PLACES if there is no room. CPUs that race
// may give one wait two numbers, which user space adds up. It is global, so that the verifier
// follows its loop once.
__noinline long number_wait(__u64 stack, __u64 name_start, __u64 name_end, __u64 rest) {
  enum { TRIES = 24 };
  __u64 hash = mix(mix(mix(stack, name_start), name_end), rest);
#pragma nounroll
  for (int i = 0; i < TRIES; i++) {
    hash = scramble(hash + 1);
    const __u32 number = (hash >> 32) * WAIT_PLACES >> 32;
    struct known_wait* known = bpf_map_lookup_elem(&known_waits, &number);
    if (!known) break;
    __u64* words = (__u64*)&known->wait;
    if (!((words[0] ^ stack) | (words[1] ^ name_start) | (words[2] ^ name_end) | (words[3] ^ rest)))
      return number;
    if (!try_lock(&known->taken)) continue;
    words[0] = stack;
    words[1] = name_start;
    words[2] = name_end;
    words[3] = rest;
    return number;
  }
  atomic_add(&state.dropped_waits, 1);
  return WAIT_PLACES;
}

// A call keeps its longest waits, and its latest, which may be short and yet come back often.
static __always_inline void keep_wait(__u64* entries, int count, __u64 entry) {
  __u64* least = entries;
#pragma unroll
  for (int i = 0; i < count; i++) {
    if (entries[i] && wait_number(entries[i]) == wait_number(entry)) {
      entries[i] += entry - wait_number(entry);
      return;
    }
    if (entries[i] < *least) least = &entries[i];
  }
  *least = entry;
}

// Bills `ns` to each call of the slot. An interrupt has no `wait`.
static __noinline int add_time_away(struct slot* slot, enum activity activity,
                                    const struct off_cpu* wait, __u64 ns) {
  __u64 part = activity - 1;
  barrier_var(part);
  if (part >= ACTIVITY_COUNT - 1) return 0;
  const __u64* words = (const __u64*)wait;
  const __u64 number =
      wait && ns ? number_wait(words[0], words[1], words[2], words[3]) : WAIT_PLACES;
  const __u64 entry = ns << WAIT_NUMBER_BITS | number;
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < slot->depth; i++) {
    struct frame* frame = frame_at(slot, i);
    // One that seems free may have read the clock already.
    if (!frame || frame->start_ns == FRAME_MUTED) continue;
    struct frame_times* own = frame_times_of(frame);
    own->away_ns[part] += ns;
    own->switches += activity == IN_RUNQUEUE;  // Every switch ends with a wait for a CPU.
    if (number == WAIT_PLACES) continue;
    // A sleep and the wait for a CPU after it would displace each other, so each has its places.
    if (activity == IN_RUNQUEUE) {
      keep_wait(own->waits + SLEEP_WAITS, FRAME_WAITS - SLEEP_WAITS, entry);
    } else {
      keep_wait(own->waits, SLEEP_WAITS, entry);
    }
  }
  return 0;
}
