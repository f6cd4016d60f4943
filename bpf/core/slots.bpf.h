// Finds the slot that holds one owner's calls.
//
// An owner is any number but 0. A task's is its address, not its id: ids are reused, change in
// execve, and are 0 for every idle task. An object's, such as a request's, is its address too.
// Slots are an array with open addressing, so the common case is one inlined lookup and
// one comparison, and user space can list every call in flight.
#pragma once

#include "core/globals.bpf.h"

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(struct slot));
} slots SEC(".maps");

// By the low bits of their process's id: how many slots have a `process`.
__u32 process_tallies[PROCESS_TALLIES] = {};

static __always_inline __u32* slots_of_process(__u64 process) {
  return &process_tallies[process % PROCESS_TALLIES];
}

// Which of `count` slots an owner tries after `tried` others.
static __always_inline __u32 slot_index(__u64 owner, __u32 tried, __u32 count) {
  const __u32 hash = tried ? mix(scramble(owner), tried) >> 32 : (__u32)owner * 0x9e3779b1U;
  return (__u64)hash * count >> 32;
}

static __always_inline struct slot* slot_at(__u32 index) {
  return bpf_map_lookup_elem(&slots, &index);
}

static __always_inline struct slot* home_of(__u64 owner) {
  return slot_at(slot_index(owner, 0, settings.slot_count));
}

// The current task's home, if a resident with exactly `depth` frames has it. With `own`, that has
// to be the task. While no calls are counted this looks at slot 0, which nobody ever claims, and so
// it needs no test for that.
static __always_inline struct slot* home_with_depth(__u32 depth, bool own) {
  const __u64 task = bpf_get_current_task();
  struct slot* slot = slot_at(slot_index(task, 0, state.enabled));
  if (!slot || (own && slot->owner != task)) return NULL;
  return slot->depth_and_resident == (1 << 16 | depth) ? slot : NULL;
}

// The owner for an interrupt on this CPU. No task or object has so low an address.
static __always_inline __u64 interrupt_owner(enum context context) {
  return (__u64)bpf_get_smp_processor_id() * CONTEXT_COUNT + context;
}

static __always_inline __u64 current_owner(enum context context) {
  return likely(context == IN_TASK) ? bpf_get_current_task() : interrupt_owner(context);
}

static __noinline struct slot* find_displaced(__u64 owner) {
#pragma nounroll
  for (__u32 i = 1; i < settings.slot_probes; i++) {
    struct slot* slot = slot_at(slot_index(owner, i, settings.slot_count));
    if (slot && slot->owner == owner) return slot;
  }
  return NULL;
}

static __always_inline struct slot* find_slot(__u64 owner) {
  struct slot* home = home_of(owner);
  if (unlikely(!home)) return NULL;
  if (likely(home->owner == owner)) return home;
  return home->displaced ? find_displaced(owner) : NULL;
}

// The bytes that a measurement has in the slot. They are 0 when an owner claims it.
static __always_inline void* slot_part(struct slot* slot, enum feature measurement) {
  return (char*)slot + settings.slot_parts[measurement];
}

static __always_inline void forget_rows(struct slot* slot) {
  for (int i = 0; i < ROW_CACHE_SIZE; i++) slot->cache[i].target_and_cpu = NO_ROW;
}

static __noinline struct slot* lock_free_slot(__u64 owner) {
#pragma nounroll
  for (__u32 i = 0; i < settings.slot_probes; i++) {
    const __u32 index = slot_index(owner, i, settings.slot_count);
    struct slot* slot = index == 0 ? NULL : slot_at(index);
    if (slot && slot->owner == 0 && try_lock(&slot->lock)) return slot;
  }
  return NULL;
}

static __always_inline void clear_words(volatile __u64* words, __u32 count) {
  for (__u32 i = 0; i < count; i++) words[i] = 0;
}

// Residents keep their slot until they exit. Their number is capped, so that idle threads leave
// room for those in flight; the others give theirs back after each call.
static __noinline struct slot* claim_slot(__u64 owner, bool may_reside) {
  struct slot* home = home_of(owner);
  struct slot* slot = lock_free_slot(owner);
  if (!home || !slot) return NULL;
  if (slot != home) atomic_add(&home->displaced, 1);
  __builtin_memset(&slot->task, 0, sizeof slot->task);
  slot->raw_tid = 0;
  forget_rows(slot);
#define CLEAR_PART(NAME, slot_bytes, ...) \
  if ((slot_bytes) > 0 && has(NAME)) clear_words(slot_part(slot, NAME), (slot_bytes) / 8);
  MEASUREMENTS(CLEAR_PART)  // NOLINT(bugprone-sizeof-expression)
  slot->resident = slot->of_object = slot->of_id = false;
  if (may_reside && state.residents < settings.max_residents) {
    slot->resident = 1;
    atomic_add(&state.residents, 1);
  }
  slot->owner = owner;
  return slot;
}

// The slot of a task that is in a traced call, or null.
static __always_inline struct slot* slot_in_call(__u64 task) {
  struct slot* slot = state.enabled ? find_slot(task) : NULL;
  return slot && slot->depth ? slot : NULL;
}

static __noinline int release_slot(struct slot* slot) {
  struct slot* home = home_of(slot->owner);
  if (slot->resident) atomic_add(&state.residents, -1);
  if (has(SPAN_IDS) && slot->of_id) atomic_add(&state.open_ids, -1);
  if ((has(SPAN_IDS) || has(GOROUTINES)) && slot->process) {
    atomic_add(slots_of_process(slot->process), -1);
    slot->process = 0;
  }
  slot->owner = 0;
  if (home && home != slot) atomic_add(&home->displaced, -1);
  unlock(&slot->lock);
  return 0;
}
