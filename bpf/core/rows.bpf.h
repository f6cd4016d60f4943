// The histograms. A key gets one row when it is admitted, and more, one for each further CPU, while
// the pool lasts. Every row carries its key, so a race that makes a spare row loses nothing.
#pragma once

#include "core/kernel_locks.bpf.h"

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(struct row));
} rows SEC(".maps");

// In both hash maps, the loader shortens the key to the words that the run uses.

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(value_size, sizeof(struct key_entry));
} keys SEC(".maps");

// From a key and a CPU to that CPU's own row.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(value_size, sizeof(__u32));
} cpu_rows SEC(".maps");

// A row, and a pointer to its number.
struct row_ref {
  struct row* row;
  const __u32* number;
};

// The rows that were looked up of late, by a hash of their key and CPU. It takes a fifth of the
// time of the map above.
__u64 recent_rows[RECENT_ROWS] = {};

// Whether `recent_rows` has the hash. Its row is then in `cached`.
static __always_inline bool recall_row(struct cached_row* cached, __u64 hash) {
  const __u64 entry = READ_ONCE(recent_rows[hash % RECENT_ROWS]);
  cached->row = entry % (1 << ROW_NUMBER_BITS);
  return (entry ^ hash) >> ROW_NUMBER_BITS == 0;
}

// Whether this CPU has a row for the key. That is then in `cached`, and is recalled by `hash`.
static __noinline bool find_row(struct cached_row* cached, const struct cpu_row_key* wanted,
                                __u64 hash) {
  const __u32* own = bpf_map_lookup_elem(&cpu_rows, wanted);
  cached->row = own ? *own : NO_ROW;
  if (own) recent_rows[hash % RECENT_ROWS] = hash >> ROW_NUMBER_BITS << ROW_NUMBER_BITS | *own;
  return own;
}

static __noinline __u32 new_row(const struct cpu_row_key* wanted, __u64 late_ns) {
  enum { TRIES = 32 };
  // Once the pool has been handed out, its free rows are those that user space has given back.
  const bool scattered = settings.recycles_rows && state.pool_rows + TRIES >= settings.pool_size;
#pragma nounroll
  for (__u32 i = 0; i < TRIES; i++) {
    const __u32 index =
        settings.first_pool_row +
        (scattered ? bpf_get_prandom_u32() % settings.pool_size : READ_ONCE(state.pool_rows) + i);
    struct row* row = bpf_map_lookup_elem(&rows, &index);
    if (!row) break;
    if (!try_lock(&row->lock)) continue;
    row->key = wanted->key;
    row->cpu = wanted->cpu;
    row->late_ns = late_ns;
    if (!scattered) atomic_add(&state.pool_rows, 1);
    insert_new(&cpu_rows, wanted, &index);
    return index;
  }
  return NO_ROW;
}

// A row for a key that has been admitted: a new one for this CPU, or else the key's first.
static __always_inline __u32 add_row(const struct cpu_row_key* wanted) {
  struct key_entry* entry = bpf_map_lookup_elem(&keys, &wanted->key);
  if (!entry) return NO_ROW;
  const __u32 shared = READ_ONCE(entry->row);
  if (shared != NO_ROW && state.cpu_rows >= settings.max_cpu_rows) return shared;
  const __u32 fresh = new_row(wanted, entry->late_ns);
  if (fresh == NO_ROW) return shared;
  if (READ_ONCE(entry->row) == NO_ROW) {
    entry->row = fresh;
  } else {
    atomic_add(&state.cpu_rows, 1);
  }
  return fresh;
}

// Two writers could overwrite each other's record, and one may not wait for the other: it could
// have interrupted it. So each takes whichever pair is not in use.
static __noinline int widen_extremes(struct row* row, __u64 ns) {
  enum { ROUNDS = 4 };
#pragma nounroll
  for (__u32 i = 0; i < ROUNDS * ROW_EXTREMES; i++) {
    struct extremes* extremes = &row->extremes[0];
    if (i % ROW_EXTREMES == 1) extremes = &row->extremes[1];
    if (i % ROW_EXTREMES == 2) extremes = &row->extremes[2];
    if (!try_lock(&extremes->lock)) continue;
    if (ns > READ_ONCE(extremes->max_ns)) extremes->max_ns = ns;
    if (~ns > READ_ONCE(extremes->inverted_min_ns)) extremes->inverted_min_ns = ~ns;
    unlock(&extremes->lock);
    break;
  }
  return 0;
}

// The adds are atomic even in a CPU's own row, because a program can be preempted or interrupted.
// The bucket comes last: to user space, that is the moment when the call is recorded. The
// lower half of `*known` is the bucket, unless the pointer is null.
static __always_inline void add_to_row(struct row* row, __u64 ns, const __u32* known) {
  if (unlikely(ns > row->extremes[0].max_ns || ~ns > row->extremes[0].inverted_min_ns)) {
    widen_extremes(row, ns);
  }
  atomic_add(&row->sum_ns, ns);
  __u64 bucket = known ? (__u16)READ_ONCE(*known) : bucket_of(ns);
  barrier_var(bucket);
  if (unlikely(bucket >= BUCKET_COUNT)) return;
  // clang would spend three more instructions on the address.
  asm volatile("lock *(u64 *)(%0 + %1) += %2"
               :
               : "r"((__u64*)row + bucket), "i"(__builtin_offsetof(struct row, buckets)), "r"(1L)
               : "memory");
}
