// What every BPF file starts with.
//
// A chain of calls shares 512 bytes of stack, and older kernels round each function's part up to
// 32. The general build uses all of that on its way to a new row or a peer, so the cold helpers on
// those paths are inline.
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "abi/features.h"

// The kernel offers its tracing helpers only to programs under a GPL-compatible licence.
char LICENSE[] SEC("license") = "Dual BSD/GPL";

// Newer versions of libbpf define these two.
#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

const volatile struct features features = {};

// CMake defines BUILD as the name of a line of BUILDS.
#ifndef BUILD
#define BUILD general
#endif
#define BUILD_MASKS(name, required, optional)         \
  static const __u64 required_by_##name = (required); \
  static const __u64 allowed_by_##name = (required) | (optional);
BUILDS(BUILD_MASKS)
#define PASTE(prefix, name) prefix##name
#define BUILD_MASK(prefix, name) PASTE(prefix, name)
#define REQUIRED_FEATURES BUILD_MASK(required_by_, BUILD)
#define ALLOWED_FEATURES BUILD_MASK(allowed_by_, BUILD)

// Whether the run has this feature, or any of those in a mask. The compiler knows the answer for a
// feature that the build requires or lacks.
#define has(feature)                       \
  (REQUIRED_FEATURES & FEATURE(feature) || \
   (ALLOWED_FEATURES & FEATURE(feature) && features.on[feature]))
#define has_any(wanted) \
  (REQUIRED_FEATURES & (wanted) || (ALLOWED_FEATURES & (wanted) && features.mask & (wanted)))

// The programs use libbpf's barrier_var() to keep clang from moving a bounds check away from the
// register that it checks, which the verifiers up to 6.1 cannot follow.

#define READ_ONCE(place) (*(volatile typeof(place)*)&(place))

// It gives no result, because 5.10 has no fetch-and-add.
#define atomic_add(place, amount) ((void)__sync_fetch_and_add(place, amount))
