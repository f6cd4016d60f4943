// Hashes that BPF and C++ have to agree on.
#pragma once

#include "abi/types.h"

static inline __attribute__((always_inline)) __u64 scramble(__u64 value) {
  return value * 0x9e3779b97f4a7c15ULL;
}

// Adds a word to a hash that stands for an identity.
static inline __attribute__((always_inline)) __u64 mix(__u64 hash, __u64 word) {
  hash = scramble(hash ^ word);
  return hash ^ hash >> 29;
}
