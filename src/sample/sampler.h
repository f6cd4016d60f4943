#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "base/cpu_watch.h"
#include "sample/call_filter.h"
#include "sample/event_set.h"
#include "sample/pipeline.h"

namespace readlat::sample {

/// One run of sampling.
///
///   Sampler sampler(options, plan, {});
///   Run run(..., {.before_exec = [&](pid_t pid) { sampler.admit_command(pid); }});
///   sampler.start(run.command_pid());
///   run.start();
///   while (run.wait(sampler.ring_fds(), timeout) != Run::Event::kEnd) sampler.read();
///   const model::Profile profile = sampler.finish(run.total());
class Sampler {
 public:
  /// Before the command is forked. `options` and `plan` must outlive it.
  Sampler(const Options& options, const Plan& plan, Pipeline::Watcher watcher);

  /// In the child, just before it executes the command.
  void admit_command(pid_t pid);

  void start(std::optional<pid_t> command);

  /// After start(): the plan's, and the calls of --during.
  model::Sampling sampling() const;
  std::vector<std::string> notices() const;

  /// When one is readable, it is time to read(), which may add to them.
  std::vector<int> ring_fds() const;

  void read();

  /// For Run::watch_descendants().
  bool any_chosen_alive();

  model::Profile finish(const model::RunInfo& info);

  /// What finish() found that a profile has no place for.
  struct Closing {
    std::vector<std::string> notices;
    std::vector<std::string> warnings;
    /// The event counted, but gave hardly any samples.
    bool missed_overflows = false;
    uint64_t missed_births = 0;
  };
  const Closing& closing() const { return closing_; }

 private:
  bool can_choose_in_kernel() const;
  void follow_cpus(bool running);
  void check_counter(uint64_t overflows, double seconds);
  void read_rings();
  void take_sample(Record record);
  void take_notice(Record record);
  void take_side_band(Record record);

  const Options& options_;
  const Plan& plan_;
  Pipeline pipeline_;
  std::optional<CallFilter> call_filter_;
  /// One of the two.
  std::optional<KernelFilter> kernel_filter_;
  std::optional<TaskMatcher> task_matcher_;
  Tasks tasks_;
  LeftOutDescendants left_out_;
  Closing closing_;
  CpuWatch cpus_;
  std::set<int> missed_cpus_;
  std::optional<uint64_t> max_rate_at_start_ = max_sample_rate();
  std::optional<EventSet> events_;
  std::unordered_map<uint64_t, uint64_t> cgroup_on_cpu_;
  uint64_t received_ = 0;
  /// These never reached the BPF program.
  uint64_t dropped_by_pmu_ = 0;
  model::SampleLedger ledger_;
  /// Since when each event has been throttled, by its stream id.
  std::unordered_map<uint64_t, uint64_t> throttled_since_;
};

}  // namespace readlat::sample
