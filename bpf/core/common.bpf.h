// What every BPF file starts with.
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "abi/features.h"

// The kernel offers its tracing helpers only to programs under a GPL-compatible licence.
char LICENSE[] SEC("license") = "Dual BSD/GPL";

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

const volatile struct features features = {};

// CMake defines BUILD as the name of a line of BUILDS.
#ifndef BUILD
#define BUILD general
#endif
#define BUILD_FUNCTION(name, mask)                  \
  static __always_inline __u64 build_##name(void) { \
    return mask;                                    \
  }
BUILDS(BUILD_FUNCTION)
#define BUILD_CALL(name) build_##name()
#define BUILD_FEATURES(name) BUILD_CALL(name)

// Whether the run has this feature, or any of those in a mask. For a feature that the build lacks,
// the compiler knows that it has not.
#define has(feature) (BUILD_FEATURES(BUILD) & FEATURE(feature) && features.on[feature])
#define has_any(wanted) (BUILD_FEATURES(BUILD) & (wanted) && features.mask & (wanted))

// The programs use libbpf's barrier_var() to keep clang from moving a bounds check away from the
// register that it checks, which the verifiers up to 6.1 cannot follow.

#define READ_ONCE(place) (*(volatile typeof(place)*)&(place))

// It gives no result, because 5.10 has no fetch-and-add.
#define atomic_add(place, amount) ((void)__sync_fetch_and_add(place, amount))
