#include "kernel/selection.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>
#include <span>

#include "base/console.h"
#include "base/escape.h"
#include "base/fd.h"
#include "base/process.h"
#include "base/strings.h"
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
         (tasks.by_cgroup() ? FEATURE(CGROUP_FILTER) : 0) |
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
  settings.cgroup_count =
      tasks_.containers ? +FILTER_CGROUP_PLACES : static_cast<__u32>(tasks_.cgroups.size());
  for (const int cpu : tasks_.cpus) settings.cpus[cpu / 64] |= 1ULL << (cpu % 64);

  if (mode_ == FILTER_ALL_BUT_SELF) {
    bpf_map__set_max_entries(parts_.listed_ids, 1);
  } else {
    if (tasks_.tids.empty()) bpf_map__set_max_entries(parts_.listed_ids, FILTER_PROCESS_WORDS);
    enable(parts_.births);
    enable(parts_.exits);
  }
  if (!tasks_.by_cgroup()) {  // A kernel without cgroups lacks the map type.
    bpf_map__set_autocreate(parts_.cgroups, false);
  }
}

void Selection::activate() {
  for (__u32 index = 0; index < tasks_.cgroups.size(); ++index) {
    if (!put_cgroup(index, tasks_.cgroups[index])) {
      const int code = errno;
      throw os_error("cannot follow cgroup " + tasks_.cgroups[index], code);
    }
  }
  if (tasks_.containers)
    following_ = tasks_.containers->follow([this](const auto& now) { put_containers(now); });
  if (mode_ == FILTER_ALL_BUT_SELF) return;
  ids_.emplace(bpf_map__fd(parts_.listed_ids), 0,
               bpf_map__max_entries(parts_.listed_ids) * sizeof(__u64));
  for (const pid_t pid : tasks_.pids) set_listed(static_cast<unsigned>(pid), true);
  for (const pid_t tid : tasks_.tids) set_listed(FILTER_THREADS + static_cast<unsigned>(tid), true);
  if (mode_ == FILTER_UNLISTED) set_listed(static_cast<unsigned>(getpid()), true);
  births_ = attach(parts_.births);
  exits_ = attach(parts_.exits);
  if (tasks_.follows_children()) list_descendants();
}

/// False, with errno set, if that fails.
bool Selection::put_cgroup(__u32 place, const std::string& folder) {
  const Fd opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const int fd = opened.get();
  struct stat status{};
  if (!opened || fstat(fd, &status) != 0 ||
      bpf_map_update_elem(bpf_map__fd(parts_.cgroups), &place, &fd, BPF_ANY) != 0) {
    return false;
  }
  auto& chosen = parts_.cgroup_ids;
  std::atomic_ref(chosen.ids[place]).store(status.st_ino);
  std::atomic_ref(chosen.end).store(std::max<__u64>(chosen.end, place + 1));
  return true;
}

/// The containers have the places after those of --cgroup. One that stays keeps its place, so that
/// none of its calls is missed.
void Selection::put_containers(std::vector<ChosenCgroup> cgroups) {
  __u64* const ids = parts_.cgroup_ids.ids;
  const auto places = std::span(parts_.cgroup_ids.ids).subspan(tasks_.cgroups.size());
  std::erase_if(cgroups, [](const ChosenCgroup& each) { return !each.is_topmost; });
  if (cgroups.size() > places.size()) std::erase_if(cgroups, std::mem_fn(&ChosenCgroup::was_empty));
  for (__u64& id : places) {
    if (id == 0 || std::ranges::count(cgroups, id, &ChosenCgroup::id) > 0) continue;
    const auto place = static_cast<__u32>(&id - ids);
    bpf_map_delete_elem(bpf_map__fd(parts_.cgroups), &place);
    std::atomic_ref(id).store(0);
  }
  std::vector<std::string> left_out;
  for (const auto& cgroup : cgroups) {
    if (std::ranges::count(places, cgroup.id) > 0) continue;
    const auto free = std::ranges::find(places, 0U);
    if (free == places.end()) {
      left_out.push_back(escape_name(cgroup.name));
      continue;
    }
    if (put_cgroup(static_cast<__u32>(&*free - ids), cgroup.folder)) continue;
    // A container that has already ended is no fault.
    if (const int code = errno; code != ENOENT && code != ENODEV)
      throw os_error("cannot follow cgroup " + cgroup.folder, code);
  }
  if (left_out.empty()) return;
  throw Error(
      fmt::format("--container can follow only {} containers at once, and has no room for {}",
                  places.size(), name_some(left_out)),
      "Name fewer, or use --by container.");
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
  const auto bit = [this](pid_t id) {
    return (std::atomic_ref(ids_->as<__u64>()[id / 64]).load() >> (id % 64) & 1) != 0;
  };
  return bit(pid) && (!bit(FILTER_ENDED + pid) || thread_is_exiting(pid));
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
    std::atomic_ref(ids_->as<__u64>()[(FILTER_ENDED + id) / 64]).fetch_and(~bit);
    if (id < FILTER_ID_LIMIT) parts_.hints[id % FILTER_HINTS] = true;
    word.fetch_or(bit);
  } else {
    word.fetch_and(~bit);
  }
}

}  // namespace readlat::kernel
