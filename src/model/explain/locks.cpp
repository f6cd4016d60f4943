#include "model/explain/locks.h"

#include <algorithm>

namespace readlat::model {
namespace {

/// Holders with one name, in one function.
struct LikeHolders {
  uint64_t ns = 0;
  TaskTally tasks;
  const Holder* longest = nullptr;
  uint64_t longest_ns = 0;
};

struct LockSums {
  uint64_t ns = 0;
  std::map<std::pair<std::string, std::string>, LikeHolders> holders;
};

}  // namespace

void TaskTally::add(const Waker& task, uint64_t ns) {
  if (task.pid) processes_[*task.pid] += ns;
  if (task.tid) threads_[*task.tid] += ns;
  total_ += ns;
}

Waker TaskTally::with_main_ids(Waker task) const {
  const auto main_of = [this](const std::map<int64_t, uint64_t>& ids) -> std::optional<int64_t> {
    for (const auto& [id, ns] : ids) {
      if (ns > total_ / 2) return id;
    }
    return std::nullopt;
  };
  task.pid = main_of(processes_);
  task.tid = main_of(threads_);
  return task;
}

std::vector<LockTime> ranked_locks(const CallSet& calls) {
  std::map<std::string, LockSums> sums;
  for (const auto& [wait, ns] : calls.waits) {
    if (!wait.lock || wait.activity == Activity::kRunqueue) continue;
    auto& lock = sums[*wait.lock];
    lock.ns += ns;
    if (!wait.holder) continue;
    auto& alike = lock.holders[{wait.holder->task.name, holding_function(wait)}];
    alike.ns += ns;
    alike.tasks.add(wait.holder->task, ns);
    if (ns < alike.longest_ns) continue;
    alike.longest = &*wait.holder;
    alike.longest_ns = ns;
  }
  std::vector<LockTime> locks;
  for (const auto& [name, sum] : sums) {
    LockTime& lock = locks.emplace_back(LockTime{.name = name, .ns = sum.ns});
    if (sum.holders.empty()) continue;
    const auto& [who, alike] =
        *std::ranges::max_element(sum.holders, {}, [](const auto& it) { return it.second.ns; });
    lock.holder = *alike.longest;
    lock.holder->task = alike.tasks.with_main_ids(alike.longest->task);
    lock.held_in = who.second;
  }
  std::ranges::stable_sort(locks, std::greater(), &LockTime::ns);
  return locks;
}

}  // namespace readlat::model
