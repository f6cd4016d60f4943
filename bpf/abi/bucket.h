// The histogram's buckets, compiled for both BPF and C++.
//
// Each octave has 8 linear steps. Scaling by 128/125 first puts the octaves' edges on 1, 2, 4 ...
// microseconds and their halves.
#pragma once

#include "abi/types.h"

enum {
  BUCKET_STEPS = 8,
  // It starts at 38 hours and has no end.
  BUCKET_LAST = 360,
  BUCKET_COUNT = BUCKET_LAST + 1,
};

#define BUCKET_LAST_MIN_NS (125ULL << 40)

// Halves `value` `bits` times, if that leaves at least a whole octave's steps. The empty asm
// keeps it one branch; clang would make it two selections, which BPF has no instruction for.
#define BUCKET_REDUCE(bits)                     \
  if (value >= (__u64)BUCKET_STEPS << (bits)) { \
    value >>= (bits);                           \
    first += (__u64)BUCKET_STEPS * (bits);      \
    __asm__ volatile("" : "+r"(value));         \
  }

static inline __attribute__((always_inline)) __u64 bucket_of(__u64 ns) {
  // This is ns * 128 / 125 for the times that most calls take, and cheaper than a division.
  __u64 value = ns * 1099511628 >> 30;
  __u64 first = 0;
  if (__builtin_expect(ns >= 500000, 0)) {  // Most calls are faster, and skip these steps.
    if (ns >= BUCKET_LAST_MIN_NS) return BUCKET_LAST;
    value = ns * 128 / 125;
    BUCKET_REDUCE(32)
    BUCKET_REDUCE(16)
  }
  BUCKET_REDUCE(8)
  BUCKET_REDUCE(4)
  BUCKET_REDUCE(2)
  BUCKET_REDUCE(1)
  return first + value;
}
