// The feature table, and the builds of the tracer.
//
// A feature is a part of the programs that only some runs need. The programs ask has(FEATURE), and
// the loader alone says which features a run has. A build is the same source, compiled with only
// some features. The verifier deletes the code of a feature that is off, but not the test of it,
// and on the hot path those tests add up. So the loader takes the smallest build that has all of
// the run's features.
#pragma once

#include "abi/keys.h"
#include "abi/measurements.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define MEASUREMENT_CONSTANT(NAME, ...) NAME,

// The keys are the first features: BY_PID says that the programs take a call's process id.
enum feature {
  LAST_KEY = KEY_COUNT - 1,
  MEASUREMENTS(MEASUREMENT_CONSTANT)

  // What is read from a call. All but the first are part of FILE_IO.
  RESULTS,
  FILES,
  FILE_TYPES,
  PATHS,
  SIZES,
  OFFSETS,
  DISKS,

  // Calls that are reported singly: those over a threshold, and the N slowest.
  SLOW_CALLS,
  SLOWEST,

  COMM_FILTER,
  CGROUP_FILTER,
  CPU_FILTER,
  FILE_FILTER,
  // Most calls are filtered out, so a return probe looks for its call before it reads the clock.
  LATE_CLOCK,

  // What some targets need.
  SPANS,
  CHANGING_NUMBERS,  // A site has SITE_CHANGES_NUMBER.
  SEVERAL_STACKS,    // A traced program switches stacks, so addresses do not order its frames.
  ATTACH_COOKIES,    // Kprobes and uprobes get their cookies from the kernel (5.15).

  // The slower ways of a kernel that is older, or has no BTF of its own.
  UNTYPED_TASK,       // No bpf_get_current_task_btf() (5.11).
  UNTYPED_REGISTERS,  // No bpf_task_pt_regs() (5.15).
  UNTYPED_PREEMPT_COUNT,

  FEATURE_COUNT
};

#define FEATURE(name) (1ULL << (name))

#define COMMON_FEATURES \
  (FEATURE(BY_COMM) | FEATURE(LATE_CLOCK) | FEATURE(SPANS) | FEATURE(CHANGING_NUMBERS))

// Each build's name, and the features that it has. CMake compiles one object for each line.
// clang-format off
#define BUILDS(X)                                                                      \
  X(plain, COMMON_FEATURES)                                                            \
  X(families, COMMON_FEATURES | FEATURE(BY_PID) | FEATURE(BY_TID) | FEATURE(SELF_TIME) | \
              FEATURE(ATTACH_COOKIES))                                                 \
  X(files, COMMON_FEATURES | FEATURE(BY_FILE) | FEATURE(FILE_IO) | FEATURE(FILES) |    \
           FEATURE(PATHS) | FEATURE(BYTES) | FEATURE(RESULTS))                         \
  X(general, FEATURE(FEATURE_COUNT) - 1)
// clang-format on

// The features of one run, in two forms, because testing a byte takes one instruction less.
struct features {
  __u64 mask;
  __u8 on[64];
};
