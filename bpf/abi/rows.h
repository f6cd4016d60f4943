// Rows: the histograms.
#pragma once

#include "abi/bucket.h"
#include "abi/counters.h"
#include "abi/keys.h"

enum { ROW_EXTREMES = 3 };

struct extremes {
  __u64 inverted_min_ns;  // So that a row of zeros is empty.
  __u64 max_ns;
  __u32 lock;
  __u32 pad;
};

// A key has one row or several, which user space adds up. Its counters only grow.
struct row {
  __u64 sum_ns;
  struct extremes extremes[ROW_EXTREMES];
  __u64 self_ns;
  __u64 bytes;
  __u64 lost_ns;
  __u64 counted_calls;  // The calls that `counters` are the sums of.
  __u64 counters[MAX_COUNTERS];
  __u64 buckets[BUCKET_COUNT];
  struct row_key key;
  __u64 late_ns;  // As in struct key_entry.
  __u32 cpu;      // The one that it was made for.
  __u32 lock;
} __attribute__((aligned(64)));  // Rows of different CPUs share no cache line.

struct cpu_row_key {
  __u64 cpu;
  struct row_key key;
};

// A key that has been admitted.
struct key_entry {
  __u64 row;  // Its first.
  // When it was admitted, if some key had found no room by then, and else 0.
  __u64 late_ns;
};

// A key that has found no room, and what its calls have come to since.
struct candidate {
  __u64 hash;
  __u64 calls;
  __u64 ns;
};

// An entry of `recent_rows` has a row's number in these low bits, below a hash of its cpu_row_key.
enum { RECENT_ROWS = 8192, ROW_NUMBER_BITS = 20 };
