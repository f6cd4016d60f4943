#include "sample/sampler.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/console.h"
#include "kernel/features.h"
#include "kernel/selection.h"
#include "sample/health.h"

namespace readlat::sample {

Sampler::Sampler(const Options& options, const Plan& plan, Pipeline::Watcher watcher)
    : options_(options),
      plan_(plan),
      pipeline_(options, plan, std::move(watcher)),
      tasks_(plan.follows_data),
      left_out_(options.tasks) {
  const bool in_kernel = can_choose_in_kernel();
  if (!options.during.empty()) {
    call_filter_.emplace(options, in_kernel,
                         [this](Sample sample) { pipeline_.keep(std::move(sample)); });
  }
  if (in_kernel) {
    kernel_filter_.emplace(options, call_filter_ ? call_filter_->tracer().sampled_map() : -1);
  } else {
    task_matcher_.emplace(options.tasks, plan.on_whole_cpus);
  }
}

bool Sampler::can_choose_in_kernel() const {
  if (plan_.attr().type == PERF_TYPE_TRACEPOINT) return false;
  auto obstacle = kernel::bpf_obstacle();
  if (!obstacle) obstacle = kernel::btf_obstacle(options_.load);
  if (!obstacle) return true;
  if (options_.strict || !options_.load.btf_path.empty() || !options_.during.empty()) {
    throw Error(*obstacle);
  }
  notice(
      fmt::format("samples are chosen without BPF, and the last ones lost may go uncounted: {}. {}",
                  obstacle->what(), obstacle->remedy()));
  return false;
}

void Sampler::admit_command(pid_t pid) {
  if (kernel_filter_) kernel_filter_->selection().admit_command(pid);
  if (call_filter_) call_filter_->tracer().admit_command(pid);
}

void Sampler::start(std::optional<pid_t> command) {
  if (call_filter_) call_filter_->tracer().start(command);
  events_.emplace(plan_, options_, kernel_filter_ ? &*kernel_filter_ : nullptr, command);
  // /proc is read only once side-band records flow, so that no mapping is missed in between.
  if (!options_.tasks.by_id()) tasks_.read_all_processes();
  for (const pid_t pid : chosen_processes(options_.tasks)) tasks_.read_process(pid);
  if (task_matcher_) task_matcher_->start(command);
  events_->start();
}

bool Sampler::any_chosen_alive() {
  if (kernel_filter_) return kernel_filter_->selection().any_alive();
  // The matcher has not seen the latest forks yet, so the events are asked too.
  return events_->any_task_alive() || task_matcher_->any_alive();
}

model::Sampling Sampler::sampling() const {
  auto sampling = plan_.sampling;
  if (call_filter_) sampling.during = call_filter_->describe();
  return sampling;
}

std::vector<std::string> Sampler::notices() const {
  auto notices = call_filter_ ? call_filter_->tracer().notices() : std::vector<std::string>();
  notices.insert(notices.begin(), plan_.notices.begin(), plan_.notices.end());
  // The tracer has its own.
  if (const auto text = left_out_.notice_at_start(); text && !call_filter_)
    notices.push_back(*text);
  return notices;
}

std::vector<int> Sampler::ring_fds() const {
  auto fds = events_->ring_fds();
  fds.push_back(cpus_.fd());
  if (call_filter_) fds.push_back(call_filter_->tracer().events_fd());
  return fds;
}

void Sampler::follow_cpus(bool running) {
  for (const int cpu : cpus_.take_arrivals()) {
    const auto arrival = events_->on_cpu_online(cpu);
    if (arrival == EventSet::Arrival::kIrrelevant) continue;
    missed_cpus_.insert(cpu);
    warn(describe_arrival(cpu, arrival == EventSet::Arrival::kResumed && running, "sampled"));
  }
}

void Sampler::read() {
  if (cpus_.take_announcements()) follow_cpus(true);
  if (call_filter_) {
    call_filter_->advance([this] { read_rings(); });
  } else {
    read_rings();
  }
}

void Sampler::read_rings() {
  drain(events_->rings(), [this](Record record, Ring::Content content) {
    if (content == Ring::Content::kSideBand) {
      take_side_band(record);
    } else if (const auto note = parse_note(record)) {
      cgroup_on_cpu_[note->cpu] = note->cgroup;
    } else if (header_of(record).type == PERF_RECORD_SAMPLE) {
      take_sample(record);
    } else {
      take_notice(record);
    }
  });
}

void Sampler::take_sample(Record record) {
  ++received_;
  RawSample sample = parse_sample(record, plan_.attr());
  if (!cgroup_on_cpu_.empty()) sample.noted_cgroup = cgroup_on_cpu_[sample.cpu];
  if (events_->is_duplicate(sample)) return;
  Task& task = tasks_.get(sample.pid, sample.tid);
  if (task_matcher_ && !task_matcher_->chooses(sample, task)) return;
  auto passed = pipeline_.take(sample, task);
  if (!passed) return;
  if (call_filter_) {
    call_filter_->hold(std::move(*passed));
  } else {
    pipeline_.keep(std::move(*passed));
  }
}

void Sampler::take_notice(Record record) {
  const uint32_t type = header_of(record).type;
  if (type == PERF_RECORD_LOST) {
    ledger_.lost += parse_lost(record);
  } else if (type == PERF_RECORD_LOST_SAMPLES) {
    dropped_by_pmu_ += parse_lost_samples(record);
  } else if (type == PERF_RECORD_THROTTLE) {
    const auto throttle = parse_throttle(record);
    ++ledger_.throttles;
    throttled_since_[throttle.stream_id] = throttle.time;
  } else if (type == PERF_RECORD_UNTHROTTLE) {
    const auto release = parse_throttle(record);
    const auto since = throttled_since_.extract(release.stream_id);
    if (since && release.time > since.mapped())
      ledger_.throttled_ns += release.time - since.mapped();
  }
}

void Sampler::take_side_band(Record record) {
  switch (header_of(record).type) {
    case PERF_RECORD_MMAP2:
      return tasks_.on_map(parse_map(record));
    case PERF_RECORD_COMM:
      return tasks_.on_name(parse_name(record));
    case PERF_RECORD_FORK:
      if (task_matcher_) task_matcher_->on_fork(parse_task(record));
      return tasks_.on_fork(parse_task(record));
    case PERF_RECORD_EXIT:
      events_->forget(parse_task(record).tid);
      return tasks_.on_exit(parse_task(record));
    case PERF_RECORD_LOST:
      ledger_.lost_records += parse_lost(record);
      return;
    default:
      return;
  }
}

void Sampler::check_counter(uint64_t overflows, double seconds) {
  if (events::is_software(plan_.attr())) return;
  const auto reading = events_->reading(static_cast<uint64_t>(seconds * 1e9));
  ledger_.enabled_ns = reading.enabled_ns;
  ledger_.running_ns = reading.running_ns;
  if (ledger_.throttles != 0) return;  // That explains missing samples, and has its own warning.
  if (const auto text =
          explain_missing_overflows(plan_.sampling, reading, overflows, events_->on_whole_cpus())) {
    closing_.warnings.push_back(*text);
    closing_.missed_overflows = true;
  }
}

model::Profile Sampler::finish(const model::RunInfo& info) {
  follow_cpus(false);
  events_->stop();
  read_rings();
  if (call_filter_) {
    ledger_.add(call_filter_->finish());
    closing_.notices = call_filter_->closing_notices();
  }
  const auto counts = kernel_filter_ ? kernel_filter_->counts()
                                     : KernelFilter::Counts{.seen = received_ + ledger_.lost};
  check_counter(counts.seen + dropped_by_pmu_, info.seconds);
  events_.reset();
  // The kernel reports a loss only along with the next record that fits, which may never come.
  if (kernel_filter_) ledger_.lost = std::max(counts.kept, received_) - received_;
  if (const auto text = explain_lowered_rate(max_rate_at_start_, max_sample_rate()))
    closing_.warnings.push_back(*text);
  ledger_.lost += dropped_by_pmu_;
  model::Profile profile = pipeline_.finish();
  ledger_.filtered += profile.ledger.filtered;
  profile.info = info;
  profile.info.missed_cpus = missed_cpus_;
  profile.sampling = sampling();
  const uint64_t forks =
      kernel_filter_ ? kernel_filter_->selection().forks() : task_matcher_->forks();
  if (const auto text = left_out_.notice_at_end(forks); text && !call_filter_)
    closing_.notices.push_back(*text);
  if (kernel_filter_) closing_.missed_births = kernel_filter_->selection().missed_births();
  // The command may run on, and should do so without probes.
  call_filter_.reset();
  kernel_filter_.reset();
  profile.ledger = ledger_;
  return profile;
}

}  // namespace readlat::sample
