#pragma once

#include <map>
#include <string>

#include "model/explain/call_set.h"

/// Waits in words. Those that differ only in ids or in stacks are added up.
namespace readlat::render {

/// From this share on, a part is spoken of as the whole.
constexpr double kNearlyAll = 0.85;

/// What the waits of one cause have most in common.
struct WaitWords {
  /// The share of the cause's time that the words are about.
  double share = 1;
  /// The program's function that made the wait, if one made most of it.
  std::string function;
  /// "blocked in sk_wait_data on 10.0.0.5:5432, woken by psql (pid 7)", "blocked on the lock L".
  std::string what;
  /// "flusher (pid 7, tid 9) in flush_table", and "mostly " if that is needed before "held by".
  std::string holder;
  std::string holder_hedge;
  bool names_peer = false;

  /// "in fetch, blocked in ...", without the holder.
  std::string placed() const { return (function.empty() ? "" : "in " + function + ", ") + what; }

  /// ", held by ...", or nothing.
  std::string held_by() const {
    return holder.empty() ? "" : ", " + holder_hedge + "held by " + holder;
  }
};

/// The waits that have grown most from `base` to `calls`. `cause` is kRunqueue or kBlocked.
WaitWords wait_words(const model::CallSet& calls, model::Cause cause, const model::CallSet& base);

/// "blocked in pipe_read, woken by cat (pid 7)", "waiting for a CPU held by gzip (pid 9)".
std::string wait_phrase(const model::Wait& wait);

/// Waits with one key read alike, but for their ids and their peers.
std::string wait_key(const model::Wait& wait);

/// "cat (pid 7, tid 9)".
std::string task_words(const model::Waker& task);

/// "container web", "cgroup /batch.slice".
std::string cgroup_words(const model::Cgroup& cgroup);

/// " for container web", or nothing where a thread's own cgroup is the root or is not known.
std::string for_cgroup(const std::optional<model::Cgroup>& cgroup);

}  // namespace readlat::render
