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
  PATH_ARGUMENTS,

  // What some VALUES need.
  TEXTS,
  SOCKETS,
  CALL_STACKS,

  // Calls that are reported singly: those over a threshold, and the N slowest.
  SLOW_CALLS,
  SLOWEST,

  COMM_FILTER,
  CGROUP_FILTER,
  CPU_FILTER,
  FILE_FILTER,
  // Processes are chosen by their ids, so is_ruled_out() can turn most others away at once.
  ID_FILTER,

  // What some targets need.
  SEVERAL_SITES,
  SPANS,
  SPAN_IDS,
  CHANGING_NUMBERS,  // A site has SITE_CHANGES_NUMBER.
  SEVERAL_STACKS,    // A traced program switches stacks, so addresses do not order its frames.
  ATTACH_COOKIES,    // Kprobes and uprobes get their cookies from the kernel (5.15).

  // The slower ways of a kernel that is older, or has no BTF of its own.
  UNTYPED_TASK,       // No bpf_get_current_task_btf() (5.11).
  UNTYPED_REGISTERS,  // No bpf_task_pt_regs() (5.15).
  UNTYPED_PREEMPT_COUNT,
  UNTYPED_POINTERS,  // No bpf_rdonly_cast() (6.2), so only fentry's arguments have types.

  FEATURE_COUNT
};

#define FEATURE(name) (1ULL << (name))

#define COMMON_FEATURES \
  (FEATURE(BY_COMM) | FEATURE(ID_FILTER) | FEATURE(SPANS) | FEATURE(CHANGING_NUMBERS))
#define FAMILY_FEATURES (FEATURE(SEVERAL_SITES) | FEATURE(ATTACH_COOKIES))
#define EXPRESSION_KEYS                                                          \
  (FEATURE(BY_EXPRESSION1) | FEATURE(BY_EXPRESSION2) | FEATURE(BY_EXPRESSION3) | \
   FEATURE(BY_EXPRESSION4))
#define TEXT_FEATURES (FEATURE(PATHS) | FEATURE(BY_FS) | FEATURE(TEXTS))
#define FILE_FEATURES (FEATURE(FILE_IO) | FEATURE(FILES) | FEATURE(PATHS) | FEATURE(RESULTS))
#define EXPLAIN_FEATURES                                                                        \
  (FILE_FEATURES | FEATURE(EXPLAIN) | FEATURE(FILE_TYPES) | FEATURE(SIZES) | FEATURE(BY_COMM) | \
   FEATURE(BY_PID) | FEATURE(BY_TID))
#define EXPLAIN_OPTIONS \
  (COMMON_FEATURES | FEATURE(UNTYPED_POINTERS) | FEATURE(UNTYPED_PREEMPT_COUNT))
#define TOP_FEATURES                                                                              \
  (FEATURE(DELAYS) | FEATURE(RUNQ) | FEATURE(SEVERAL_SITES) | FEATURE(PATHS) | FEATURE(RESULTS) | \
   FEATURE(BY_COMM) | FEATURE(BY_PID) | FEATURE(BY_TID))

// Each build's name, the features that a run must have to use it, and those that it may have
// besides. CMake compiles one object for each line.
// clang-format off
#define BUILDS(X)                                                                                 \
  X(comm, FEATURE(BY_COMM), 0)                                                                    \
  X(chosen, FEATURE(BY_COMM) | FEATURE(ID_FILTER), 0)                                             \
  X(keys, 0, COMMON_FEATURES | FEATURE(BY_PID) | FEATURE(BY_TID) | FEATURE(BY_CGROUP) |           \
             FEATURE(BY_CPU) | FEATURE(BY_ERRNO) | FEATURE(RESULTS) |                             \
             FEATURE(BY_CONTAINER) | FEATURE(BY_POD))                                             \
  X(families, FEATURE(SEVERAL_SITES),                                                             \
    COMMON_FEATURES | FAMILY_FEATURES | FEATURE(BY_PID) | FEATURE(BY_TID) | FEATURE(SELF_TIME))   \
  X(files, FILE_FEATURES | FEATURE(BY_FILE) | FEATURE(BYTES),                                     \
    COMMON_FEATURES | FAMILY_FEATURES | FEATURE(UNTYPED_POINTERS))                                \
  X(values, FEATURE(VALUES),                                                                      \
    COMMON_FEATURES | EXPRESSION_KEYS | FEATURE(BY_OP) | FEATURE(TEXTS) | FEATURE(RESULTS))       \
  X(explain, EXPLAIN_FEATURES, EXPLAIN_OPTIONS)                                                   \
  X(arguments, EXPLAIN_FEATURES | FEATURE(VALUES), EXPLAIN_OPTIONS)                               \
  X(runq, FEATURE(RUNQ), FEATURE(BY_COMM) | FEATURE(ID_FILTER))                                   \
  X(top, TOP_FEATURES,                                                                            \
    COMMON_FEATURES | FEATURE(BY_CGROUP) | FEATURE(BY_CONTAINER) | FEATURE(UNTYPED_PREEMPT_COUNT))\
  X(general, 0, FEATURE(FEATURE_COUNT) - 1)
// clang-format on

// The features of one run, in two forms, because testing a byte takes one instruction less.
struct features {
  __u64 mask;
  __u8 on[64];
};
