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
  __u64 counted_calls;  // The calls that `counters` are the sums of.
  __u64 counters[MAX_COUNTERS];
  __u64 buckets[BUCKET_COUNT];
  struct row_key key;
  __u32 lock;
} __attribute__((aligned(64)));  // Rows of different CPUs share no cache line.
