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

}  // namespace readlat::kernel
