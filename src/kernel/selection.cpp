#include "kernel/selection.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/console.h"
#include "base/fd.h"
#include "base/process.h"
#include "base/units.h"
#include "kernel/program.h"

namespace readlat::kernel {

void check_count(const char* option, size_t count, size_t limit) {
  if (count <= limit) return;
  throw usage_error(fmt::format("{} is given {} times, and the limit is {}", option, count, limit));
}

void check_limits(const TaskFilter& tasks) {
  check_count("--cgroup", tasks.cgroups.size(), FILTER_MAX_CGROUPS);
  check_count("--comm", tasks.comms.size(), FILTER_MAX_COMMS);
  check_count("--not-comm", tasks.not_comms.size(), FILTER_MAX_COMMS);
}

uint64_t filter_features(const TaskFilter& tasks, bool typed_task) {
  return (tasks.comms.empty() && tasks.not_comms.empty() ? 0 : FEATURE(COMM_FILTER)) |
         (tasks.cgroups.empty() ? 0 : FEATURE(CGROUP_FILTER)) |
         (tasks.cpus.empty() ? 0 : FEATURE(CPU_FILTER)) | (typed_task ? 0 : FEATURE(UNTYPED_TASK));
}

features encode_features(uint64_t mask) {
  features encoded{.mask = mask};
  for (unsigned bit = 0; bit < FEATURE_COUNT; ++bit) encoded.on[bit] = mask >> bit & 1;
  return encoded;
}

std::string describe_missed_births(uint64_t count) {
  return fmt::format(
      "the kernel skipped the probe that sees new processes, so up to {} may be missing, with all "
      "that they started. --cgroup chooses processes without that probe.",
      format_count(count, "descendant"));
}

__u32 encode_names(const char* option, const std::vector<std::string>& names, short_name* encoded) {
  for (const auto& name : names) {
    const size_t length = std::min(name.size(), sizeof encoded->words - 1);
    if (length < name.size()) {
      notice(fmt::format("the kernel keeps {} bytes of a name, so {} matches '{}'", length, option,
                         name.substr(0, length)));
    }
    std::memcpy(encoded->words, name.data(), length);
    std::memset(encoded->masks, 0xff, length + 1);
    ++encoded;
  }
  return static_cast<__u32>(names.size());
}

__u32 own_pid_namespace() {
  constexpr ino_t kInitial = 0xEFFFFFFC;  // PROC_PID_INIT_INO
  struct stat status{};
  if (stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == kInitial) return 0;
  return static_cast<__u32>(status.st_ino);
}

Selection::Selection(TaskFilter tasks, const FilterParts& parts)
    : tasks_(std::move(tasks)), parts_(parts) {
  auto& settings = parts.settings;
  if (tasks_.by_id()) {
    mode_ = FILTER_LISTED;
  } else if (!tasks_.command.empty()) {
    mode_ = FILTER_UNLISTED;  // The forked child is readlat, and left out, until it executes.
  }
  check_limits(tasks_);
  settings.mode = mode_;
  settings.self_pid = static_cast<__u32>(getpid());
  settings.pid_namespace = own_pid_namespace();
  settings.lists_threads = !tasks_.tids.empty();
  for (const pid_t pid : chosen_processes({.tids = tasks_.tids})) {
    if (settings.owner_count < FILTER_MAX_OWNERS)
      settings.owners[settings.owner_count] = static_cast<__u32>(pid);
    ++settings.owner_count;
    parts.hints[pid % FILTER_HINTS] = true;
  }
  settings.children_inherit =
      tasks_.follows_command() || tasks_.follows_children() || mode_ == FILTER_UNLISTED;
  for (const auto& name : tasks_.comms) {
    if (name.find(',') != std::string::npos)
      notice("--comm takes '" + name + "' as one name; repeat it for several");
  }
  settings.comm_count = encode_names("--comm", tasks_.comms, settings.comms);
  settings.not_comm_count = encode_names("--not-comm", tasks_.not_comms, settings.not_comms);
  settings.cgroup_count = static_cast<__u32>(tasks_.cgroups.size());
  for (const int cpu : tasks_.cpus) settings.cpus[cpu / 64] |= 1ULL << (cpu % 64);

  if (mode_ == FILTER_ALL_BUT_SELF) {
    bpf_map__set_max_entries(parts_.listed_ids, 1);
  } else {
    enable(parts_.births);
  }
  if (tasks_.cgroups.empty()) {  // A kernel without cgroups lacks the map type.
    bpf_map__set_autocreate(parts_.cgroups, false);
  }
}

void Selection::activate() {
  for (__u32 index = 0; index < tasks_.cgroups.size(); ++index) {
    const Fd folder(open(tasks_.cgroups[index].c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    const int fd = folder.get();
    const int map = bpf_map__fd(parts_.cgroups);
    if (!folder || bpf_map_update_elem(map, &index, &fd, BPF_ANY) != 0) {
      const int code = errno;
      throw os_error("cannot follow cgroup " + tasks_.cgroups[index], code);
    }
  }
  if (mode_ == FILTER_ALL_BUT_SELF) return;
  ids_.emplace(bpf_map__fd(parts_.listed_ids), 0, FILTER_ID_WORDS * sizeof(__u64));
  for (const pid_t pid : tasks_.pids) set_listed(static_cast<unsigned>(pid), true);
  for (const pid_t tid : tasks_.tids)
    set_listed(FILTER_ID_LIMIT + static_cast<unsigned>(tid), true);
  if (mode_ == FILTER_UNLISTED) set_listed(static_cast<unsigned>(getpid()), true);
  births_ = attach(parts_.births);
  if (tasks_.follows_children()) list_descendants();
}

/// The children of a listed process are listed at birth. Those of one that was not listed yet show
/// in the next round.
void Selection::list_descendants() {
  for (auto parents = tasks_.pids;;) {
    const auto found = descendants_of(parents);
    if (std::ranges::all_of(found, [this](pid_t pid) { return is_listed(pid); })) return;
    for (const pid_t pid : found) set_listed(static_cast<unsigned>(pid), true);
    // Any of them may become an orphan before the next round.
    parents.insert(parents.end(), found.begin(), found.end());
  }
}

bool Selection::is_listed(pid_t pid) const {
  return (std::atomic_ref(ids_->as<__u64>()[pid / 64]).load() >> (pid % 64) & 1) != 0;
}

uint64_t Selection::forks() const {
  return ids_ ? std::atomic_ref(ids_->as<__u64>()[FILTER_FORKS_WORD]).load() : 0;
}

bool Selection::any_alive() {
  if (mode_ != FILTER_LISTED) return false;
  if (witness_ != 0 && is_listed(witness_) && process_is_alive(witness_)) return true;
  // One that forks and ends during a search can hide its child from that search.
  for (;;) {
    const uint64_t before = forks();
    for (const pid_t pid : list_processes()) {
      if (!is_listed(pid) || !process_is_alive(pid)) continue;
      witness_ = pid;
      return true;
    }
    if (forks() == before) return false;
  }
}

uint64_t Selection::missed_births() const {
  if (!tasks_.follows_command() && !tasks_.follows_children()) return 0;
  return recursion_misses(bpf_program__fd(parts_.births)).value_or(0);
}

void Selection::admit_command(pid_t pid) {
  if (tasks_.follows_command()) set_listed(static_cast<unsigned>(pid), true);
  if (mode_ == FILTER_UNLISTED) set_listed(static_cast<unsigned>(pid), false);
}

void Selection::set_listed(unsigned id, bool listed) {
  const std::atomic_ref word(ids_->as<__u64>()[id / 64]);
  const __u64 bit = 1ULL << (id % 64);
  if (listed) {
    if (id < FILTER_ID_LIMIT) parts_.hints[id % FILTER_HINTS] = true;
    word.fetch_or(bit);
  } else {
    word.fetch_and(~bit);
  }
}

}  // namespace readlat::kernel
