#include "stat_measurement.h"

#include <fmt/core.h>

#include <array>

#include "base/console.h"
#include "base/escape.h"
#include "base/units.h"

namespace readlat::cli {
namespace {

std::vector<counting::Subject> cpu_subjects(const StatOptions& options) {
  if (options.per_cgroup || !options.tasks.cgroups.empty()) {
    return counting::cgroup_subjects(options.tasks.cgroups, options.per_cgroup);
  }
  return std::vector<counting::Subject>(1);
}

}  // namespace

Measurement::Measurement(const StatOptions& options, const counting::Plan& plan, Run& run)
    : options_(options),
      plan_(plan),
      run_(run),
      subjects_(tasks().by_id() ? Subjects() : cpu_subjects(options)),
      counters_(tasks().by_id() ? counting::Counters::for_tasks(plan, tasks(), run.command_pid())
                                : counting::Counters(plan, subjects_)),
      rows_(plan, options.per_cgroup ? subjects_ : no_cgroups_),
      subject_(escape_name(describe_tasks(tasks()))) {
  if (tasks().follows_command() || tasks().follows_children()) {
    descendants_.emplace(counting::task_subjects(tasks(), run.command_pid()));
    run.watch_descendants([this] { return descendants_->any_alive(); });
  }
}

void Measurement::announce() const {
  for (const auto& text : counters_.notices()) notice(text);
  if (const auto text = LeftOutDescendants(tasks()).notice_at_start()) notice(*text);
}

model::CounterReport Measurement::count(ReportWriter& writer, bool first) {
  if (first) announce();
  times_.emplace(plan_, tasks(), run_.command_pid());
  counters_.start();
  if (first) {
    say(fmt::format("Tracing {}: counting {}.", subject_,
                    format_count(plan_.events.size(), "event")));
  }
  run_.start();
  const std::array announcements{cpus_.fd()};
  for (Run::Event event{}; (event = run_.wait(announcements)) != Run::Event::kEnd;) {
    if (event == Run::Event::kInterval || cpus_.take_announcements()) follow_cpus(true);
    if (event == Run::Event::kInterval) write_interval(writer, read());
  }
  counters_.stop();
  const auto last = read();
  follow_cpus(false);
  if (options_.timing.interval) write_interval(writer, last);
  auto info = run_.total();
  info.missed_cpus = missed_cpus_;
  return {info, subject_, info.seconds, rows_.total(last)};
}

void Measurement::remark_on_new_cgroups() const {
  if (const auto& containers = options_.tasks.containers)
    std::ranges::for_each(containers->take_news("it is not counted"), notice);
  if (!options_.per_cgroup) return;
  for (const auto& path : counting::cgroups_made_since(subjects_)) {
    notice(
        fmt::format("cgroup {} was made during the run, so it counts in its parent's row", path));
  }
}

std::vector<counting::Sample> Measurement::read() const {
  auto samples = times_->read(run_.total().seconds);
  std::ranges::move(counters_.read(), std::back_inserter(samples));
  return samples;
}

// A thread's counter outlasts its CPU's time offline, and threads are not among `subjects_`.
void Measurement::follow_cpus(bool running) {
  for (const int cpu : cpus_.take_arrivals()) {
    const bool resumed = counters_.resume_on(cpu, plan_, subjects_);
    if (!resumed && !plan_.absent_cpus.contains(cpu)) continue;
    missed_cpus_.insert(cpu);
    missed_in_interval_.insert(cpu);
    warn(describe_arrival(cpu, resumed && running, "counted"));
  }
}

void Measurement::write_interval(ReportWriter& writer,
                                 const std::vector<counting::Sample>& samples) {
  auto info = run_.close_interval();
  info.missed_cpus = missed_in_interval_;
  std::erase_if(missed_in_interval_, [this](int cpu) { return !plan_.absent_cpus.contains(cpu); });
  elapsed_ += info.seconds;
  const model::CounterReport report{info, subject_, elapsed_, rows_.interval(samples)};
  if (!writer.write(report)) run_.abandon();
}

}  // namespace readlat::cli
