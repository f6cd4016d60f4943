#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/explain/call_set.h"

namespace readlat::model {

/// The time that some calls waited for one lock.
struct LockTime {
  std::string name;
  uint64_t ns = 0;
  /// The holder that most of that time is billed to. It has ids only if one thread or one process
  /// has most of that holder's time.
  std::optional<Holder> holder;
  /// The function that it held the lock in, if that is known.
  std::string held_in;
};

/// The locks that have names, the longest wait first.
std::vector<LockTime> ranked_locks(const CallSet& calls);

/// Adds up the time of tasks, to find the ids that stand for most of it.
class TaskTally {
 public:
  void add(const Waker& task, uint64_t ns);

  /// `task` with the pid and the tid that have more than half of the time, and no others.
  Waker with_main_ids(Waker task) const;

 private:
  std::map<int64_t, uint64_t> processes_;
  std::map<int64_t, uint64_t> threads_;
  uint64_t total_ = 0;
};

}  // namespace readlat::model
