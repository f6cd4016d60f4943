// What every BPF file starts with.
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

// The kernel offers its tracing helpers only to programs under a GPL-compatible licence.
char LICENSE[] SEC("license") = "Dual BSD/GPL";

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

// The verifier deletes the code that a setting turns off, but not the test of the setting, and on
// the hot path those tests add up. So the tracer is compiled a second time for the commonest runs,
// with PLAIN_RUN, in which these settings are fixed. is_plain() in engine.cpp knows which.
#ifdef PLAIN_RUN
#define usually(value, setting) (value)
#else
#define usually(value, setting) (setting)
#endif
#define rarely(setting) usually(0, setting)

// The programs use libbpf's barrier_var() to keep clang from moving a bounds check away from the
// register that it checks, which the verifiers up to 6.1 cannot follow.

#define READ_ONCE(place) (*(volatile typeof(place)*)&(place))

// Without its result: 5.10 has no fetch-and-add.
#define atomic_add(place, amount) ((void)__sync_fetch_and_add(place, amount))
