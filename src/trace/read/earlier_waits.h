#pragma once

#include <optional>

#include "model/latency/report.h"
#include "symbols/address_space.h"
#include "trace/read/lock_holders.h"
#include "trace/read/thread_files.h"

namespace readlat::trace {

/// False if an interruptible sleep in this call is idle whatever its stack says. That spares nearly
/// every thread of a machine a closer look.
bool may_be_held_up(const BlockedCall& call);

/// Whether a sleep is not idle, by its kernel frames, which may be few or none. For a futex that
/// only means that it may be a lock's.
bool is_held_up(const BlockedCall& call, const model::Wait& wait);

/// Describes the waits of sleeping threads from /proc. One of these serves one look at the machine.
class EarlierWaits {
 public:
  /// A call with only its wait, its file and its file's type. Nothing if the thread is idle.
  std::optional<model::Call> describe(ThreadId thread, const BlockedCall& call,
                                      model::Activity activity);

 private:
  /// False if the futex is not known to be a lock.
  bool add_futex_lock(ThreadId thread, const BlockedCall& call, model::Wait& wait);

  LockHolders holders_;
  symbols::Modules modules_;
  /// That of the last process that needed one.
  std::optional<std::pair<pid_t, symbols::AddressSpace>> space_;
};

}  // namespace readlat::trace
