#include "render/words/waits.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "model/explain/frame_names.h"
#include "model/explain/locks.h"

namespace readlat::render {
namespace {

using model::CallSet;
using model::Cause;
using model::Wait;

/// What Go calls a goroutine that waits, and has no thread meanwhile.
constexpr const char* kParked = "parked";

bool is_queued(const Wait& wait) {
  return wait.activity == model::Activity::kRunqueue;
}

/// The kernel holds the thread back by a rule of its own, so who wakes it says nothing.
std::string throttling_of(const Wait& wait) {
  if (wait.waker.kind == "quota") {
    return wait.cgroup ? "throttled by the CPU quota of " + cgroup_words(*wait.cgroup)
                       : "throttled by a CPU quota";
  }
  if (is_queued(wait)) return "";
  const auto kernel = model::kernel_frames_of(wait);
  if (model::passes_dirty_throttling(kernel))
    return "blocked by the throttling of dirty pages" + for_cgroup(wait.cgroup);
  return model::passes_reclaim(kernel) ? "blocked in memory reclaim" + for_cgroup(wait.cgroup) : "";
}

/// "blocked in pipe_read", "blocked on a lock in do_unlinkat", "waiting for a CPU".
std::string place_of(const Wait& wait) {
  if (auto throttling = throttling_of(wait); !throttling.empty()) return throttling;
  if (is_queued(wait)) return "waiting for a CPU";
  if (wait.waker.kind == "go") {
    const auto site = model::parking_site(wait);
    return kParked + (site.empty() ? "" : " in " + site);
  }
  const auto site = model::site_of(wait);
  const auto in_site = site.empty() ? "" : " in " + site;
  if (!wait.lock) {
    const bool on_lock = model::kind_of(wait) == model::WaitKind::kLock;
    return (on_lock ? "blocked on a lock" : "blocked") + in_site;
  }
  return fmt::format("blocked on the lock {}{}{}", wait.lock->starts_with('/') ? "of " : "",
                     *wait.lock, model::is_on_kernel_lock(wait) ? in_site : "");
}

std::string function_of(const Wait& wait) {
  return is_queued(wait) ? "" : model::program_function(model::user_frames_of(wait));
}

/// The same past a helper that the lock's holder was in too.
std::string function_beside_holder(const Wait& wait) {
  if (!wait.holder) return function_of(wait);
  return model::distinct_function(model::user_frames_of(wait), model::user_frames_of(*wait.holder));
}

/// The thread that a wait is billed to.
const model::Waker& task_of(const Wait& wait) {
  return wait.holder ? wait.holder->task : wait.waker;
}

/// "woken by cat", "held by gzip", or just the name of a lock's holder; nothing if it is not known.
/// `task` stands in for task_of(wait).
std::string agent_of(const Wait& wait, const model::Waker& task) {
  if (!throttling_of(wait).empty()) return "";
  if (wait.holder) {
    const auto function = model::holding_function(wait);
    return task_words(task) + (function.empty() ? "" : " in " + function);
  }
  const std::string verb = is_queued(wait) ? "held by " : "woken by ";
  if (task.kind == "task") {
    const bool foreign = is_queued(wait) && wait.cgroup;
    return verb + (task_of(wait).realtime ? "the real-time task " : "") + task_words(task) +
           (foreign ? " of " + cgroup_words(*wait.cgroup) : "");
  }
  if (task.kind == "interrupt" || task.kind == "softirq") {
    return verb + (task.name == "unknown" ? "an interrupt"
                                          : fmt::format("the {} {}", task.name, task.kind));
  }
  if (is_queued(wait) && task.kind == "idle") return "coming out of idle";
  return is_queued(wait) && task.kind == "go" ? "behind other goroutines" : "";
}

std::string agent_key(const Wait& wait) {
  return agent_of(wait, {task_of(wait).kind, task_of(wait).name});
}

/// Some waits, which are narrowed down by one trait after another.
class Suspects {
 public:
  struct Pick {
    std::string trait;
    /// Its share of the suspects' time, and of what that has grown by.
    double share = 1;
    double of_growth = 1;
  };

  Suspects(const CallSet& calls, Cause cause, const CallSet& base) {
    const double scale = model::ratio(calls.count, base.count);
    for (const auto& [wait, ns] : calls.waits) {
      if (model::cause_of(wait.activity) == cause) entries_.push_back({&wait, ns, 0});
    }
    if (entries_.empty()) return;
    for (const auto& [wait, ns] : base.waits) {
      if (model::cause_of(wait.activity) == cause)
        entries_.push_back({&wait, 0, static_cast<double>(ns) * scale});
    }
  }

  bool empty() const { return entries_.empty(); }
  const Wait& any() const { return *entries_.front().wait; }

  /// The trait whose time has grown most; if none has grown, the one with the most time.
  template <class Trait>
  Pick pick(Trait trait_of) const {
    std::map<std::string, Entry> sums;
    for (const auto& entry : entries_) {
      Entry& sum = sums[trait_of(*entry.wait)];
      sum.ns += entry.ns;
      sum.usual_ns += entry.usual_ns;
    }
    uint64_t ns = 0;
    double growth = 0;
    for (const auto& [trait, sum] : sums) {
      ns += sum.ns;
      growth += sum.growth();
    }
    const auto& [trait, top] = *std::ranges::max_element(
        sums, {}, [](const auto& it) { return std::pair(it.second.growth(), it.second.ns); });
    const double share = model::ratio(top.ns, ns);
    return {trait, share, growth > 0 ? top.growth() / growth : share};
  }

  template <class Trait>
  void keep(Trait trait_of, const std::string& trait) {
    std::erase_if(entries_, [&](const Entry& entry) { return trait_of(*entry.wait) != trait; });
  }

  model::Waker main_task() const {
    model::TaskTally tasks;
    for (const auto& entry : entries_) tasks.add(task_of(*entry.wait), entry.ns);
    return tasks.with_main_ids(task_of(any()));
  }

 private:
  struct Entry {
    const Wait* wait = nullptr;
    uint64_t ns = 0;
    /// What as many typical calls would have waited here.
    double usual_ns = 0;

    double growth() const { return std::max(0.0, static_cast<double>(ns) - usual_ns); }
  };

  std::vector<Entry> entries_;
};

void add_agent(WaitWords& words, Suspects& suspects) {
  const auto pick = suspects.pick(agent_key);
  if (pick.trait.empty()) return;
  suspects.keep(agent_key, pick.trait);
  const std::string hedge = pick.share >= 0.5 && pick.share < kNearlyAll ? "mostly " : "";
  const auto agent =
      agent_of(suspects.any(), suspects.main_task()) + (pick.share < 0.5 ? " among others" : "");
  if (suspects.any().holder) {
    words.holder = agent;
    words.holder_hedge = hedge;
  } else {
    words.what += (is_queued(suspects.any()) && hedge.empty() ? " " : ", ") + hedge + agent;
  }
}

}  // namespace

WaitWords wait_words(const CallSet& calls, Cause cause, const CallSet& base) {
  Suspects suspects(calls, cause, base);
  if (suspects.empty())
    return {.what = cause == Cause::kRunqueue ? "waiting for a CPU" : "blocked"};
  const auto place = suspects.pick(place_of);
  suspects.keep(place_of, place.trait);
  WaitWords words{.share = place.share, .what = place.trait};
  if (place.of_growth < 0.5) {
    words = {.what = place.trait + " among others"};
  } else if (const auto maker = suspects.pick(function_of); maker.of_growth > 0.5) {
    suspects.keep(function_of, maker.trait);
    words.function = maker.trait;
    words.share *= maker.share;
  }
  const auto peer_of = [](const Wait& wait) { return wait.peer.value_or(""); };
  if (const auto peer = suspects.pick(peer_of); !peer.trait.empty() && peer.of_growth > 0.5) {
    suspects.keep(peer_of, peer.trait);
    words.what += (peer.share >= kNearlyAll ? " on " : ", above all on ") + peer.trait;
    words.names_peer = true;
  }
  add_agent(words, suspects);
  if (!words.function.empty() && !words.holder.empty()) {
    const auto caller = suspects.pick(function_beside_holder);
    if (caller.share >= kNearlyAll) words.function = caller.trait;
  }
  return words;
}

std::string wait_phrase(const Wait& wait) {
  CallSet one;
  one.waits[wait] = 1;
  const auto words = wait_words(one, model::cause_of(wait.activity), {});
  return words.what + words.held_by();
}

std::string wait_key(const Wait& wait) {
  return fmt::format("{}\n{}\n{}", place_of(wait), function_of(wait), agent_key(wait));
}

std::string task_words(const model::Waker& task) {
  if (!task.pid) return task.name;
  const bool own_tid = task.tid && task.tid != task.pid;
  return fmt::format("{} (pid {}{})", task.name, *task.pid,
                     own_tid ? fmt::format(", tid {}", *task.tid) : "");
}

std::string cgroup_words(const model::Cgroup& cgroup) {
  if (cgroup.container) return "container " + *cgroup.container;
  return cgroup.path == "/" ? "the root cgroup" : "cgroup " + cgroup.path;
}

std::string for_cgroup(const std::optional<model::Cgroup>& cgroup) {
  return cgroup && cgroup->path != "/" ? " for " + cgroup_words(*cgroup) : "";
}

}  // namespace readlat::render
