#include "counting/counters.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>

#include "base/strings.h"
#include "events/open.h"

namespace readlat::counting {
namespace {

perf_event_attr for_counting(perf_event_attr attr, const Subject& subject, bool leads) {
  // Not PERF_FORMAT_GROUP: such a read fails once a thread has inherited half of a group.
  attr.read_format = events::kCountAndTimes;
  if (!leads) attr.pinned = attr.exclusive = 0;  // Only a leader may have these.
  attr.inherit = subject.inherit;
  attr.disabled = leads;
  attr.enable_on_exec = leads && subject.on_exec;
  return attr;
}

size_t count_new_threads(const std::vector<Subject>& before, const std::vector<Subject>& now) {
  std::set<pid_t> fresh;
  for (const auto& subject : now) fresh.insert(subject.tid);
  for (const auto& subject : before) fresh.erase(subject.tid);
  return fresh.size();
}

}  // namespace

Counters::Counters(const Plan& plan, const std::vector<Subject>& subjects) {
  for (const auto& batch : plan.batches) {
    if (batch.machine_wide) {
      open_batch(plan, batch, {}, std::nullopt);
      continue;
    }
    for (size_t i = 0; i < subjects.size(); ++i) open_batch(plan, batch, subjects[i], i);
  }
}

// A thread that appears while the counters are being opened may or may not have inherited them,
// and nothing tells which. So the only safe way is to start over.
Counters Counters::for_tasks(const Plan& plan, const TaskFilter& tasks,
                             std::optional<pid_t> command) {
  constexpr int kAttempts = 20;
  for (int attempt = 1;; ++attempt) {
    const auto subjects = task_subjects(tasks, command);
    Counters counters(plan, subjects);
    const size_t unsure = count_new_threads(subjects, task_subjects(tasks, command));
    if (unsure == 0) return counters;
    if (attempt < kAttempts) continue;
    counters.notices_.insert(fmt::format(
        "threads keep starting: up to {} that began while the counters were opened may be left out",
        unsure));
    return counters;
  }
}

void Counters::open_batch(const Plan& plan, const Batch& batch, const Subject& subject,
                          std::optional<size_t> index) {
  events::Where where{.tid = subject.tid, .cpu = batch.cpu, .cgroup = subject.cgroup.get()};
  const size_t first = counters_.size();
  bool multiplexed = false;
  for (const auto& member : batch.members) {
    const auto& name = plan.events[member.event].event.name;
    bool leads = where.leader < 0;
    auto opened = events::open_event(for_counting(member.attr, subject, leads), where);
    if (!leads && events::is_unsupported(opened.error)) {
      auto alone = where;
      alone.leader = -1;
      leads = true;
      opened = events::open_event(for_counting(member.attr, subject, leads), alone);
      if (opened.fd) notices_.insert(name + " does not fit into its group, and is counted apart");
    }
    // A thread that has ended, or a cgroup that is gone, has nothing more to count.
    if (opened.error == ESRCH) continue;
    if (opened.error == ENOENT && subject.cgroup &&
        faccessat(subject.cgroup.get(), "cgroup.procs", F_OK, 0) != 0) {
      continue;
    }
    if (!opened.fd && !events::is_unsupported(opened.error)) {
      throw events::explain_refusal(name, member.attr, where, opened.error);
    }
    if (opened.user_only) notices_.insert(events::user_only_notice());
    if (where.leader < 0) where.leader = opened.fd.get();
    multiplexed |= opened.fd && !events::is_software(member.attr);
    counters_.push_back(
        {.about = {.event = member.event,
                   .cpu = batch.cpu,
                   .subject = index,
                   .supported = static_cast<bool>(opened.fd),
                   .user_only = opened.user_only,
                   .reason =
                       opened.fd ? nullptr : note_unsupported(name, member.attr, opened.error)},
         .fd = std::move(opened.fd),
         .leads = leads,
         .on_exec = subject.on_exec});
  }
  const bool tied = multiplexed && subject.tid > 0 && batch.cpu != kAnyCpu;
  const auto clock = tied ? open_clock(subject, batch.cpu) : std::nullopt;
  for (size_t i = first; i < counters_.size(); ++i) {
    counters_[i].multiplexed = multiplexed;
    counters_[i].clock = clock;
  }
}

const char* Counters::note_unsupported(const std::string& name, const perf_event_attr& attr,
                                       int error) {
  for (const auto& [cause, unsupported] : unsupported_) {
    if (std::ranges::count(unsupported.names, name) != 0) return cause.c_str();
  }
  const Error why = events::explain_unsupported(attr, error);
  auto& [cause, unsupported] =
      *unsupported_.try_emplace(why.what(), Unsupported{why.remedy()}).first;
  unsupported.names.push_back(name);
  return cause.c_str();
}

std::set<std::string> Counters::notices() const {
  auto notices = notices_;
  for (const auto& [cause, unsupported] : unsupported_) {
    notices.insert(fmt::format("{} {} not supported: {}. {}", join_words(unsupported.names),
                               unsupported.names.size() == 1 ? "is" : "are", cause,
                               unsupported.remedy));
  }
  return notices;
}

bool Counters::resume_on(int cpu, const Plan& plan, const std::vector<Subject>& subjects) {
  const auto first = std::ssize(counters_);
  for (const auto& batch : plan.batches) {
    if (!batch.is_for_one_cpu() || batch.cpu != cpu) continue;
    for (size_t i = 0; i < subjects.size(); ++i) open_batch(plan, batch, subjects[i], i);
  }
  const bool watched = first < std::ssize(counters_);
  // The CPU may be gone again, which must not make its events look unsupported.
  const auto is_closed = [](const Counter& counter) { return !counter.fd; };
  counters_.erase(std::remove_if(counters_.begin() + first, counters_.end(), is_closed),
                  counters_.end());
  for (const auto& counter : std::span(counters_).subspan(first)) {
    if (counter.leads) ioctl(counter.fd.get(), PERF_EVENT_IOC_ENABLE, 0);
  }
  return watched;
}

// A thread's counter on one CPU stays "enabled" while the thread runs on others, which would pass
// for multiplexing. An event that never waits for hardware gives the true time.
std::optional<size_t> Counters::open_clock(const Subject& subject, int cpu) {
  const std::pair key{subject.tid, cpu};
  if (clock_of_.contains(key)) return clock_of_.at(key);
  const auto attr =
      for_counting(events::make_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY), subject, true);
  const events::Where where{.tid = subject.tid, .cpu = cpu};
  auto opened = events::open_event(attr, where);
  if (opened.error == ESRCH) return std::nullopt;
  if (!opened.fd) throw events::explain_refusal("a clock", attr, where, opened.error);
  clocks_.push_back({.fd = std::move(opened.fd), .leads = true, .on_exec = subject.on_exec});
  return clock_of_[key] = clocks_.size() - 1;
}

// The clocks start last and stop first, so that a count is never scaled up for the difference.
void Counters::start() const {
  for (const auto* all : {&counters_, &clocks_}) {
    for (const auto& counter : *all) {
      if (!counter.fd || !counter.leads || counter.on_exec) continue;
      if (ioctl(counter.fd.get(), PERF_EVENT_IOC_ENABLE, 0) != 0) {
        throw os_error("cannot start a counter");
      }
    }
  }
}

void Counters::stop() const {
  for (const auto* all : {&clocks_, &counters_}) {
    for (const auto& counter : *all) {
      if (counter.fd && counter.leads) ioctl(counter.fd.get(), PERF_EVENT_IOC_DISABLE, 0);
    }
  }
}

std::vector<Sample> Counters::read() const {
  std::vector<uint64_t> on_cpu_ns;
  on_cpu_ns.reserve(clocks_.size());
  for (const auto& clock : clocks_)
    on_cpu_ns.push_back(events::read_counter(clock.fd).value().running_ns);

  std::vector<Sample> samples;
  samples.reserve(counters_.size());
  for (const auto& counter : counters_) {
    auto& reading = samples.emplace_back(counter.about).reading;
    if (!counter.fd) continue;
    const auto read = events::read_counter(counter.fd);
    if (!read) samples.back().reason = "it is pinned, and no counter was free";
    reading = read.value_or(model::Reading{});
    if (!counter.multiplexed) reading.enabled_ns = reading.running_ns;
    if (counter.clock) reading.enabled_ns = std::max(on_cpu_ns[*counter.clock], reading.running_ns);
  }
  return samples;
}

}  // namespace readlat::counting
