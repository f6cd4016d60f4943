#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/explain/breakdown.h"

/// What a wait's stack says.
namespace readlat::model {

enum class WaitKind {
  kOther,
  /// A wait for a kernel mutex or semaphore.
  kLock,
  /// A wait for work: data on a pipe, socket or terminal, a connection, a signal or a child.
  kInput,
  /// A sleep for a time that the program chose.
  kTimer,
};

/// `filetype` decides where the stack is missing, or is of a driver that is not known here.
WaitKind kind_of(const Wait& wait, const std::optional<std::string>& filetype = {});

/// Whether the thread had nothing to do, as opposed to being held up.
inline bool is_idle(WaitKind kind) {
  return kind == WaitKind::kInput || kind == WaitKind::kTimer;
}

/// Whether the cell's calls are long only because they were idle.
bool is_idle(const CellId& id, const Cell& cell);

/// The kernel's frames, without those that all waits share: the scheduler's at one end, the system
/// call entry's at the other, and the probes' own.
std::vector<std::string> kernel_path(const Wait& wait);

std::vector<std::string> user_path(const Wait& wait);

/// The kernel function that the wait is in; for a lock, the one that wants it. Empty if not known.
std::string site_of(const Wait& wait);

/// For a goroutine's wait: the function that it called to wait, such as "time.Sleep"; or "".
std::string parking_site(const Wait& wait);

}  // namespace readlat::model
