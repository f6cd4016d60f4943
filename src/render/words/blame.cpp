#include "render/words/blame.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/explain/wait_site.h"
#include "render/words/waits.h"

namespace readlat::render {
namespace {

using model::Blame;
using model::Holdup;

struct HoldupWords {
  /// For a table, and for the end of a sentence.
  std::string label;
  std::string clause;
  /// What stands between the label and the culprit.
  const char* link = " held by ";
};

HoldupWords holdup_words(const Blame& blame) {
  const model::Wait& wait = blame.main->wait;
  const auto quota = "CPU quota" + (wait.cgroup ? " of " + cgroup_words(*wait.cgroup) : "");
  const auto peer = wait.peer ? " to " + *wait.peer : "";
  switch (blame.holdup) {
    case Holdup::kCpuTaken:
      return {blame.culprit ? "CPU" : "waiting for a CPU", "waiting for a CPU"};
    case Holdup::kCpuIdle:
      return {"CPU coming out of idle", "waiting for a CPU to come out of idle"};
    case Holdup::kCpuQuota:
      return {quota, (wait.cgroup ? "throttled by the " : "throttled by a ") + quota};
    case Holdup::kOnCpu:
      return {"on the CPU", "on the CPU in the kernel"};
    case Holdup::kFileLock:
      return {"file lock", "waiting for a file lock"};
    case Holdup::kProgramLock:
      return {"lock", wait.lock ? "waiting for the lock " + *wait.lock : "waiting for a lock"};
    case Holdup::kKernelLock: {
      const auto site = model::site_of(wait);
      return {"kernel lock", "waiting for a kernel lock" + (site.empty() ? "" : " in " + site)};
    }
    case Holdup::kReclaim:
      return {"memory reclaim" + for_cgroup(wait.cgroup),
              "reclaiming memory" + for_cgroup(wait.cgroup)};
    case Holdup::kDirtyPages:
      return {"too many dirty pages" + for_cgroup(wait.cgroup),
              "throttled until dirty pages are written" + for_cgroup(wait.cgroup)};
    case Holdup::kDisk:
      return {"disk", "waiting for the disk"};
    case Holdup::kFileServer:
      return {"file server", "waiting for the file system's server"};
    case Holdup::kFullPipe:
      return {"pipe full", "waiting for room in the pipe", ", read by "};
    case Holdup::kFullSocket:
      return {"socket" + peer + " full", "waiting for room in the socket" + peer, ", read by "};
    case Holdup::kFullTerminal:
      return {"terminal full", "waiting for the terminal to take its output"};
    case Holdup::kConnecting:
      return {"connecting" + peer, "waiting for a connection" + peer};
    case Holdup::kChild:
      return {"child starting", "waiting for its child to start a program", ", woken by "};
    case Holdup::kOther:
      break;
  }
  const auto site = model::site_of(wait);
  const auto blocked = site.empty() ? "blocked" : "blocked in " + site;
  return {blocked, blocked, ", woken by "};
}

/// " of container web", for a task that took the CPU and is in another cgroup than its victim.
std::string culprit_cgroup(const Blame& blame) {
  const auto& cgroup = blame.main->wait.cgroup;
  return blame.holdup == Holdup::kCpuTaken && cgroup ? " of " + cgroup_words(*cgroup) : "";
}

/// "hog (pid 9) of container batch, a real-time task", "flusher (pid 7) in flush_table".
std::string culprit_words(const Blame& blame) {
  const auto function = model::holding_function(blame.main->wait);
  const bool has_function = !function.empty() && blame.holdup != Holdup::kFileLock;
  return task_words(*blame.culprit) + (has_function ? " in " + function : "") +
         culprit_cgroup(blame) + (blame.culprit->realtime ? ", a real-time task" : "");
}

bool is_one_of_many(const Blame& blame) {
  return blame.share < blame.kind_share / 2;
}

}  // namespace

std::string blame_label(const Blame& blame) {
  const HoldupWords words = holdup_words(blame);
  if (!blame.culprit) return words.label;
  return words.label + words.link + blame.culprit->name +
         (blame.culprit->realtime ? " (real-time)" : "") +
         (is_one_of_many(blame) ? " and others" : "");
}

BriefCause brief_cause(const Blame& blame) {
  const std::string label = holdup_words(blame).label;
  if (blame.culprit) return {label + ':', blame.culprit->name};
  // A label ends with the cgroup, the peer or the function, if it has one.
  const size_t space = label.rfind(' ');
  if (space == std::string::npos) return {label};
  return {label.substr(0, space), label.substr(space + 1)};
}

std::string blame_details(const Blame& blame) {
  const HoldupWords words = holdup_words(blame);
  const model::Wait& wait = blame.main->wait;
  std::string text = words.label;
  if (wait.lock) {
    text += (blame.holdup == Holdup::kFileLock ? " on " : " ") + *wait.lock;
  } else if (blame.file && !blame.file->starts_with('(')) {
    text += (blame.holdup == Holdup::kFileLock ? " on " : ", for ") + *blame.file;
  }
  if (const auto site = model::site_of(wait); blame.holdup == Holdup::kKernelLock && !site.empty())
    text += " in " + site;
  return blame.culprit ? text + words.link + culprit_words(blame) : text;
}

std::string blame_clause(const Blame& blame, bool names_cpu,
                         const std::optional<std::string>& file) {
  const HoldupWords words = holdup_words(blame);
  const auto& lock = blame.main->wait.lock;
  std::string text = words.clause;
  if (blame.holdup == Holdup::kFileLock && lock && lock != file) {
    text = "waiting for the lock of " + *lock;
  } else if (names_cpu && blame.holdup == Holdup::kCpuIdle) {
    text = "which was coming out of idle";
  } else if ((names_cpu && blame.holdup == Holdup::kCpuTaken) ||
             (blame.holdup == Holdup::kFileLock && file && blame.culprit)) {
    text.clear();  // The sentence has said what is held.
  }
  if (!blame.culprit) return text;
  const std::string_view link = words.link;
  const bool is_most = !is_one_of_many(blame) && blame.share < blame.kind_share * kNearlyAll;
  return fmt::format("{}{}{}{}{}{}", text, text.empty() ? "" : ", ", is_most ? "mostly " : "",
                     link.substr(link.find_first_not_of(", ")), culprit_words(blame),
                     is_one_of_many(blame) ? ", among others" : "");
}

std::vector<CpuHolder> cpu_holders(const model::Delays& delays, size_t most) {
  auto blames = model::divide_blame(delays);
  std::ranges::stable_sort(blames, std::greater(), &Blame::share);
  blames.resize(std::min(blames.size(), most));
  std::vector<CpuHolder> holders;
  for (const Blame& blame : blames) {
    std::string who = "not known";
    if (blame.culprit) who = culprit_words(blame);
    if (blame.holdup == Holdup::kCpuIdle) who = "nobody: it was coming out of idle";
    if (blame.holdup == Holdup::kCpuQuota) who = "nobody: " + holdup_words(blame).clause;
    holders.push_back({who, blame.share, blame.time.longest_ns});
  }
  return holders;
}

model::Delays runq_delays(const model::LatencyReport& report) {
  model::Delays all;
  for (const auto& [id, row] : report.rows) {
    if (id.target.name == model::kRunqTarget && row.delays) all.merge(*row.delays);
  }
  return all;
}

}  // namespace readlat::render
