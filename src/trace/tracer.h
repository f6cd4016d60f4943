#pragma once

#include <optional>

#include "model/latency/report.h"
#include "trace/load/attach.h"
#include "trace/load/call_counters.h"
#include "trace/load/sample_clock.h"
#include "trace/no_calls.h"
#include "trace/read/calls.h"
#include "trace/read/in_flight.h"
#include "trace/read/retirement.h"
#include "trace/read/snapshot.h"
#include "trace/read/stuck_calls.h"

namespace readlat::trace {

/// One trace, from a request to its reports. Their `info` is left for the caller to fill in.
class Tracer {
 public:
  /// Plans, loads and attaches. Nothing is counted before start().
  explicit Tracer(Request request, const Progress& progress = [](const char*, size_t, size_t) {});

  const Request& request() const { return request_; }

  /// See kernel::Selection.
  void admit_command(pid_t pid) { engine_->selection().admit_command(pid); }

  /// `command` is the process that is about to execute the request's command.
  void start(std::optional<pid_t> command = {});

  /// These two are complete after start(). The notices are for the user to read before the run.
  const std::vector<model::Target>& targets() const { return targets_; }
  const std::vector<std::string>& notices() const { return notices_; }

  /// Call take_slow_calls() whenever this is readable, and after stop(). It may be -1.
  int events_fd() const { return calls_->fd(); }
  std::vector<SlowCall> take_slow_calls();

  /// For Request::only_sampled; see `sampled` in measure/slow_calls.bpf.h.
  int sampled_map() const;

  /// The totals so far. Keys that came late can make more rows than the request's limit.
  model::LatencyReport snapshot();

  /// For Request::delays: what has happened since the last call, with the causes of the delays and
  /// the calls that are stuck now. Call it about once a second, and once more after stop().
  model::LatencyReport take_interval(const model::RunInfo& info);

  /// Adds to a snapshot what only totals have: the breakdowns, the slowest and the running calls.
  void add_details(model::LatencyReport& report);

  uint64_t calls_entered() const;

  std::vector<CallInFlight> calls_in_flight() const {
    return read_calls_in_flight(*engine_, plan_, names_);
  }

  /// Stops counting, and gives the totals, with their details and the ledger in balance.
  model::LatencyReport stop();

  /// What has happened to the probes and the containers since the last call.
  std::vector<std::string> take_news();

  /// After stop(): which processes the run left out, and why a target had no calls.
  std::vector<std::string> closing_notices(const model::LatencyReport& total);

  /// For Run::watch_descendants().
  bool any_chosen_alive() { return engine_->selection().any_alive(); }

 private:
  model::LatencyReport read_totals();
  void add_gaps(model::LatencyReport& report);
  void plan_and_attach(const Progress& progress);
  LoadedRun loaded() { return {*engine_, plan_, *counters_, names_}; }
  void list_targets();
  void watch_mappings(std::optional<pid_t> command);
  uint64_t now_ns() const;

  Request request_;
  KeyNames names_;
  Plan plan_;
  std::vector<std::string> notices_;
  std::vector<model::Target> targets_;
  std::optional<CallCounters> counters_;
  std::optional<Engine> engine_;
  std::optional<Probes> probes_;
  std::optional<SampleClock> sample_clock_;
  std::optional<CallReader> calls_;
  std::optional<StuckCalls> stuck_;
  std::vector<SlowCall> slow_calls_;
  RowIds row_ids_;
  model::Intervals intervals_;
  std::optional<Retirement> retirement_;
  std::map<std::string, uint64_t> empty_call_ns_;
  Probes::Misses missed_at_start_;
  std::optional<uint64_t> stopped_ns_;
  uint64_t entered_so_far_ = 0;
  std::optional<LeftOutDescendants> left_out_;
  ModuleWatch modules_;
};

}  // namespace readlat::trace
