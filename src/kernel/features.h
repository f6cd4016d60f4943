#pragma once

#include <linux/bpf.h>

#include <optional>

#include "kernel/object.h"

/// What this kernel lets this process do. Everything is found by trial: versions miss backports.
namespace readlat::kernel {

/// Why no tracing program can load: a missing capability, lockdown, no BPF at all.
std::optional<Error> bpf_obstacle();

/// Before Linux 5.11, BPF's memory counts as locked memory, and the kernel answers EPERM past the
/// limit. This says so if there is such a limit.
std::optional<Error> locked_memory_obstacle();

/// Why CO-RE programs cannot be fitted to this kernel.
std::optional<Error> btf_obstacle(const LoadOptions& options);

/// Throws either of the two.
void require_bpf(const LoadOptions& options);

/// Whether the kernel describes its own types, which fentry and typed pointers need.
bool has_own_btf();

bool has_helper(bpf_func_id helper);

/// Whether programs can read the current task by plain loads.
bool has_typed_task();

/// The functions that ftrace can hook, one to a line. Nothing without tracefs.
std::optional<std::string> read_traceable_functions();

/// The number by which perf knows a tracepoint, such as "raw_syscalls/sys_enter".
std::optional<uint64_t> tracepoint_id(const std::string& name);

/// When a task can be preempted in the kernel: only where it offers, when it outstays its turn, or
/// at any time.
enum class Preemption { kVoluntary, kLazy, kFull };
Preemption preemption();

}  // namespace readlat::kernel
