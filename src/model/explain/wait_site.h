#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/name_patterns.h"
#include "model/explain/breakdown.h"

/// What a wait's stack says.
namespace readlat::model {

enum class WaitKind {
  kOther,
  /// A wait for a lock that another thread holds: the kernel's, a program's or a file's.
  kLock,
  /// A wait for work: data on a pipe, socket or terminal, a connection, a signal or a child.
  kInput,
  /// A sleep for a time that the program chose.
  kTimer,
  /// A wait on a condition variable, a semaphore or a barrier, for a thread's end, or in a park.
  kCondition,
};

/// `filetype` decides where the stack is missing, or is of a driver that is not known here.
WaitKind kind_of(const Wait& wait, const std::optional<std::string>& filetype = {});

/// Whether the thread had nothing to do, as opposed to being held up.
inline bool is_idle(WaitKind kind) {
  return kind == WaitKind::kInput || kind == WaitKind::kTimer || kind == WaitKind::kCondition;
}

/// `patterns` are names without leading underscores, and without a suffix such as ".isra.0".
bool passes_through(std::span<const std::string> kernel_frames, NamePatterns patterns);

bool passes_file_lock(std::span<const std::string> kernel_frames);

/// Whether the thread is freeing memory, because the machine or its cgroup has too little.
bool passes_reclaim(std::span<const std::string> kernel_frames);

/// Whether the thread is held back, because it dirties pages faster than they are written.
bool passes_dirty_throttling(std::span<const std::string> kernel_frames);

/// The first frames of a Wait, a Sample or a Holder.
template <class Stack>
std::span<const std::string> kernel_frames_of(const Stack& stack) {
  return std::span(stack.frames).first(std::min(stack.kernel_frames, stack.frames.size()));
}

template <class Stack>
std::span<const std::string> user_frames_of(const Stack& stack) {
  return std::span(stack.frames).subspan(kernel_frames_of(stack).size());
}

/// The kernel's frames, without those that all waits share: the scheduler's at one end, the system
/// call entry's at the other, and the probes' own.
std::vector<std::string> kernel_path(const Wait& wait);

std::vector<std::string> user_path(const Wait& wait);

/// The kernel function that the wait is in; for a lock, the one that wants it. Empty if not known.
std::string site_of(const Wait& wait);

/// Whether the wait is for one of the kernel's own mutexes or semaphores.
bool is_on_kernel_lock(const Wait& wait);

/// The stack of the wait's holder, from its call to let go. Only a kernel lock's has kernel frames.
Wait holder_stack(const Wait& wait);

/// The function in which the wait's holder let go of the lock. Empty if not known. A function that
/// was called through a pointer and unlocks in a tail call has left no trace, so this gives its
/// caller.
std::string holding_function(const Wait& wait);

/// For a goroutine's wait: the function that it called to wait, such as "time.Sleep"; or "".
std::string parking_site(const Wait& wait);

}  // namespace readlat::model
