// Finds the slot that holds one owner's calls.
//
// An owner is a task's address, not its id: ids are reused, change in execve, and are 0 for every
// idle task. Slots are an array with open addressing, so the common case is one inlined lookup and
// one comparison, and user space can list every call in flight.
#pragma once

#include "core/globals.bpf.h"

// With the table as full as the limits allow, three fifths, one claim in 200,000 fails.
enum { SLOT_PROBES = 24 };

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(struct thread));
} threads SEC(".maps");

static __always_inline struct thread* slot_for(__u64 hash) {
  const __u32 index = (hash >> 32) * settings.thread_slots >> 32;
  return bpf_map_lookup_elem(&threads, &index);
}

static __always_inline struct thread* home_of(__u64 owner) {
  return slot_for(scramble(owner));
}

// No task has so low an address.
static __always_inline __u64 interrupt_owner(enum context context) {
  return (__u64)bpf_get_smp_processor_id() * CONTEXT_COUNT + context;
}

static __always_inline __u64 current_owner(enum context context) {
  return likely(context == IN_TASK) ? bpf_get_current_task() : interrupt_owner(context);
}

static __noinline struct thread* find_displaced(__u64 owner) {
  __u64 hash = scramble(owner);
#pragma nounroll
  for (int i = 1; i < SLOT_PROBES; i++) {
    hash = scramble(hash + 1);
    struct thread* thread = slot_for(hash);
    if (thread && thread->owner == owner) return thread;
  }
  return NULL;
}

static __always_inline struct thread* find_thread(__u64 owner) {
  struct thread* home = home_of(owner);
  if (unlikely(!home)) return NULL;
  if (likely(home->owner == owner)) return home;
  return home->displaced ? find_displaced(owner) : NULL;
}

static __always_inline struct thread_times* times_of(struct thread* thread) {
  return (struct thread_times*)(thread + 1);
}

static __always_inline void forget_rows(struct thread* thread) {
  for (int i = 0; i < ROW_CACHE_SIZE; i++) thread->cache[i].variant = 0;
}

static __noinline struct thread* lock_free_slot(__u64 owner) {
  __u64 hash = scramble(owner);
#pragma nounroll
  for (int i = 0; i < SLOT_PROBES; i++) {
    struct thread* thread = slot_for(hash);
    if (thread && thread->owner == 0 && try_lock(&thread->lock)) return thread;
    hash = scramble(hash + 1);
  }
  return NULL;
}

// Residents keep their slot until they exit. Their number is capped, so that idle threads leave
// room for those in flight; the others give theirs back after each call.
static __noinline struct thread* claim_thread(__u64 owner, bool may_reside) {
  struct thread* home = home_of(owner);
  struct thread* thread = lock_free_slot(owner);
  if (!home || !thread) return NULL;
  if (thread != home) atomic_add(&home->displaced, 1);
  __builtin_memset(&thread->key, 0, sizeof thread->key);
  thread->raw_tid = 0;
  forget_rows(thread);
  if (rarely(settings.explain)) times_of(thread)->off_since_ns = 0;
  thread->resident = 0;
  if (may_reside && state.residents < settings.max_residents) {
    thread->resident = 1;
    atomic_add(&state.residents, 1);
  }
  thread->owner = owner;
  return thread;
}

static __noinline int release_thread(struct thread* thread) {
  struct thread* home = home_of(thread->owner);
  if (thread->resident) atomic_add(&state.residents, -1);
  thread->owner = 0;
  if (home && home != thread) atomic_add(&home->displaced, -1);
  unlock(&thread->lock);
  return 0;
}
