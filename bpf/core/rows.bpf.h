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

// From a key to its first row. Nothing is ever deleted, so once the map has refused a key it always
// will: no key is split between a row of its own and the overflow row.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(value_size, sizeof(__u32));
} keys SEC(".maps");

struct cpu_row_key {
  __u64 cpu;
  struct row_key key;
};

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

static __noinline __u32 new_row(const struct cpu_row_key* wanted) {
  enum { TRIES = 32 };
#pragma nounroll
  for (__u32 i = 0; i < TRIES; i++) {
    const __u32 index = settings.first_pool_row + READ_ONCE(state.pool_rows) + i;
    struct row* row = bpf_map_lookup_elem(&rows, &index);
    if (!row) break;
    if (!try_lock(&row->lock)) continue;
    row->key = wanted->key;
    atomic_add(&state.pool_rows, 1);
    insert_new(&cpu_rows, wanted, &index);
    return index;
  }
  return NO_ROW;
}

static __noinline __u32 find_row(const struct cpu_row_key* wanted) {
  const __u32* own = bpf_map_lookup_elem(&cpu_rows, wanted);
  if (own) return *own;

  __u32* first = bpf_map_lookup_elem(&keys, &wanted->key);
  if (!first) {
    const __u32 none = NO_ROW;
    if (insert_new(&keys, &wanted->key, &none) == -E2BIG) return wanted->key.target;
    first = bpf_map_lookup_elem(&keys, &wanted->key);
    if (!first) return NO_ROW;
  }
  const __u32 shared = READ_ONCE(*first);
  if (shared != NO_ROW && state.cpu_rows >= settings.max_cpu_rows) return shared;
  const __u32 fresh = new_row(wanted);
  if (fresh == NO_ROW) return shared;
  if (READ_ONCE(*first) == NO_ROW) {
    *first = fresh;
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
// The bucket comes last: to user space, that is the moment when the call is recorded.
static __always_inline void add_to_row(struct row* row, __u64 ns) {
  if (unlikely(ns > row->extremes[0].max_ns || ~ns > row->extremes[0].inverted_min_ns)) {
    widen_extremes(row, ns);
  }
  atomic_add(&row->sum_ns, ns);
  __u64 bucket = bucket_of(ns);
  barrier_var(bucket);
  if (unlikely(bucket >= BUCKET_COUNT)) return;
  // clang would spend three more instructions on the address.
  asm volatile("lock *(u64 *)(%0 + %1) += %2"
               :
               : "r"((__u64*)row + bucket), "i"(__builtin_offsetof(struct row, buckets)), "r"(1L)
               : "memory");
}
