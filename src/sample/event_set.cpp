#include "sample/event_set.h"

#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <ctime>

#include "base/process.h"
#include "sample/tasks.h"

namespace readlat::sample {
namespace {

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;

/// Without CAP_IPC_LOCK, how much each CPU's share of the limit on locked memory is.
size_t lockable_bytes(size_t cpus) {
  rlimit limit{};
  if (has_capability(CAP_IPC_LOCK) || getrlimit(RLIMIT_MEMLOCK, &limit) != 0) return SIZE_MAX;
  return limit.rlim_cur / cpus;
}

/// Room for half a second of samples at 4 kHz: reading a large program's symbols takes that long.
size_t default_ring_bytes(const perf_event_attr& attr, size_t cpus) {
  const size_t wanted = std::max(size_t{2048} * attr.sample_stack_user, 4 * kMiB);
  const size_t share = std::max(256 * kMiB / cpus, 2 * kMiB);
  return std::min({wanted, share, std::max(lockable_bytes(cpus), 256 * kKiB)});
}

/// Events for each thread on each CPU can be more than there are descriptors, or time to open.
bool too_many_threads(const TaskFilter& tasks, size_t events_per_thread) {
  size_t threads = 0;
  for (const pid_t pid : chosen_processes(tasks)) threads += threads_of(pid).size();
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const bool may_watch_cpus = has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN);
  return may_watch_cpus &&
         threads * events_per_thread > std::min<size_t>(limit.rlim_cur / 2, 16384);
}

perf_event_attr side_band_attr(bool with_data) {
  auto attr = events::make_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
  attr.disabled = attr.exclude_kernel = attr.exclude_hv = attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
  attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = attr.sample_id_all = 1;
  attr.mmap_data = with_data;
  attr.sample_type = PERF_SAMPLE_TIME;
  return attr;
}

perf_event_attr clock_attr() {
  auto attr = events::make_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
  attr.disabled = attr.exclude_kernel = attr.exclude_hv = 1;
  attr.read_format = events::kCountAndTimes;
  return attr;
}

void control(std::span<const Fd> events, unsigned long request) {
  for (const auto& event : events) ioctl(event.get(), request, 0);
}

}  // namespace

EventSet::EventSet(const Plan& plan, const Options& options, const KernelFilter* filter,
                   std::optional<pid_t> command)
    : plan_(plan), options_(options), tasks_(options.tasks), filter_(filter) {
  const CpuList online = online_cpus();
  const auto sampled = std::ranges::count_if(online, [this](int cpu) { return is_sampled(cpu); });
  if (sampled == 0) throw Error(plan_.event.name + " exists on none of the chosen CPUs");
  side_band_bytes_ = lockable_bytes(online.size()) > 8 * kMiB ? kMiB : 128 * kKiB;
  sample_bytes_ = options.ring_bytes ? std::bit_ceil(*options.ring_bytes)
                                     : std::bit_floor(default_ring_bytes(plan_.attr(), sampled));
  for (const int cpu : online) add_rings(cpu);

  const size_t events_per_cpu = events::is_software(plan.attr()) ? 2 : 3;
  if (tasks_.follows_command()) {
    open_on(command.value(), !plan.on_whole_cpus);
  } else if (tasks_.by_id() && !plan.on_whole_cpus &&
             !too_many_threads(tasks_, events_per_cpu * online.size())) {
    follow_processes();
  } else {
    open_on(-1, true);
  }
  if (!tasks_.follows_command()) {
    control(side_band_, PERF_EVENT_IOC_ENABLE);
  } else if (plan.on_whole_cpus) {
    for (const int cpu : online) open_sampled(-1, cpu);
  }
}

bool EventSet::is_sampled(int cpu) const {
  return plan_.event.on_cpu(cpu) != nullptr &&
         (tasks_.cpus.empty() || std::ranges::binary_search(tasks_.cpus, cpu));
}

// A process may map a library on one CPU and run it on another, so every CPU has a side-band ring.
void EventSet::add_rings(int cpu) {
  side_band_rings_[cpu] = &rings_.emplace_back(cpu, side_band_bytes_, Ring::Content::kSideBand);
  if (is_sampled(cpu)) {
    sample_rings_[cpu] = &rings_.emplace_back(cpu, sample_bytes_, Ring::Content::kSamples);
    open_notes(cpu);
  }
}

void EventSet::open_notes(int cpu) {
  if (filter_ == nullptr || !options_.by_cgroup()) return;
  auto attr = events::make_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT);
  attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
  attr.sample_type = PERF_SAMPLE_RAW;
  attr.sample_period = 1;
  Fd event = open(attr, -1, cpu, false);
  if (!event) return;
  sample_rings_.at(cpu)->connect(notes_.emplace_back(std::move(event)));
  filter_->send_notes_to(cpu, notes_.back());
}

EventSet::Arrival EventSet::on_cpu_online(int cpu) {
  const bool known = side_band_rings_.contains(cpu);
  if (!known && on_tasks_) return is_sampled(cpu) ? Arrival::kMissed : Arrival::kIrrelevant;
  if (!known) {
    add_rings(cpu);
  } else if (is_sampled(cpu)) {
    open_notes(cpu);
  }
  if (!on_whole_cpus()) return Arrival::kIrrelevant;
  const size_t old_side_band = side_band_.size();
  const size_t old_sampled = sampled_.size();
  if (!on_tasks_) open_side_band(-1, cpu);
  open_sampled(-1, cpu);
  control(std::span(side_band_).subspan(old_side_band), PERF_EVENT_IOC_ENABLE);
  control(std::span(sampled_).subspan(old_sampled), PERF_EVENT_IOC_ENABLE);
  return is_sampled(cpu) ? Arrival::kResumed : Arrival::kIrrelevant;
}

void EventSet::follow_processes() {
  constexpr int kMaxPasses = 8;
  std::set<pid_t> opened;
  size_t before = SIZE_MAX;
  for (int pass = 0; pass < kMaxPasses && opened.size() != before; ++pass) {
    before = opened.size();
    const auto chosen = chosen_processes(tasks_);
    const auto whole = whole_processes(tasks_);
    for (const pid_t pid : chosen) {
      for (const pid_t tid : threads_of(pid)) {
        if (!opened.insert(tid).second) continue;
        if (pass > 0) has_late_threads_ = true;
        open_on(tid, std::ranges::count(whole, pid) + std::ranges::count(tasks_.tids, tid) != 0);
      }
    }
  }
}

void EventSet::open_on(pid_t tid, bool sampled) {
  on_tasks_ = tid != -1;
  for (const auto& [cpu, ring] : side_band_rings_) {
    open_side_band(tid, cpu);
    if (sampled) open_sampled(tid, cpu);
  }
}

void EventSet::open_side_band(pid_t tid, int cpu) {
  Fd event = open(side_band_attr(plan_.follows_data), tid, cpu, true);
  if (event) side_band_rings_.at(cpu)->connect(side_band_.emplace_back(std::move(event)));
}

void EventSet::open_sampled(pid_t tid, int cpu) {
  if (!is_sampled(cpu)) return;
  const bool inherit = tasks_.follows_command() || !tasks_.pids.empty();
  Fd event = open(plan_.event.on_cpu(cpu)->attr, tid, cpu, inherit);
  if (!event) return;
  if (filter_ != nullptr) filter_->attach(event);
  sample_rings_.at(cpu)->connect(sampled_.emplace_back(std::move(event)));
  // A task's event on one CPU stays "enabled" while the task runs on others.
  if (tid == -1 || events::is_software(plan_.attr())) return;
  if (Fd clock = open(clock_attr(), tid, cpu, inherit)) clocks_.push_back(std::move(clock));
}

Fd EventSet::open(perf_event_attr attr, pid_t tid, int cpu, bool inherit) const {
  attr.inherit = inherit && tid != -1;
  attr.enable_on_exec = tasks_.follows_command() && tid != -1;
  const events::Where where{.tid = tid, .cpu = cpu};
  auto opened = events::open_event(attr, where);
  if (!opened.fd && opened.error != ESRCH && opened.error != ENODEV) {
    throw events::explain_refusal(plan_.event.name, attr, where, opened.error);
  }
  return std::move(opened.fd);
}

// The clocks start last and stop first, so that the difference never looks like a shared counter.
void EventSet::start() const {
  if (tasks_.follows_command() && !plan_.on_whole_cpus) return;
  control(sampled_, PERF_EVENT_IOC_ENABLE);
  control(clocks_, PERF_EVENT_IOC_ENABLE);
}

void EventSet::stop() const {
  for (const auto* events : {&clocks_, &sampled_, &side_band_})
    control(*events, PERF_EVENT_IOC_DISABLE);
}

model::Reading EventSet::reading(uint64_t elapsed_ns) const {
  model::Reading sum;
  for (const auto& event : sampled_) {
    // The kernel keeps quiet about a pinned event that lost its counter. It counts as never having
    // run.
    const auto one = events::read_counter(event).value_or(model::Reading{.enabled_ns = elapsed_ns});
    sum = {sum.raw + one.raw, sum.enabled_ns + one.enabled_ns, sum.running_ns + one.running_ns};
  }
  if (clocks_.empty()) return sum;
  sum.enabled_ns = 0;
  for (const auto& clock : clocks_)
    sum.enabled_ns += events::read_counter(clock).value().running_ns;
  sum.enabled_ns = std::max(sum.enabled_ns, sum.running_ns);
  return sum;
}

bool EventSet::any_task_alive() const {
  return on_tasks_ && std::ranges::any_of(side_band_, events::has_tasks);
}

std::vector<int> EventSet::ring_fds() const {
  std::vector<int> fds;
  fds.reserve(rings_.size());
  for (const auto& ring : rings_) fds.push_back(ring.fd());
  return fds;
}

bool EventSet::is_duplicate(const RawSample& sample) {
  if (!has_late_threads_) return false;
  // Both events pass on to the threads that such a thread starts, so any thread may have two.
  return kept_event_.try_emplace({sample.tid, sample.cpu}, sample.id).first->second != sample.id;
}

void EventSet::forget(pid_t tid) {
  kept_event_.erase(kept_event_.lower_bound({tid, 0}), kept_event_.lower_bound({tid + 1, 0}));
}

}  // namespace readlat::sample
