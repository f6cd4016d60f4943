#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/duration.h"
#include "base/fd.h"
#include "base/task_filter.h"
#include "model/run_info.h"
#include "run/child.h"
#include "run/output.h"

namespace readlat {

struct Timing {
  std::optional<Duration> duration;
  std::optional<Duration> interval;
};

/// The life of one measurement: its command, its clock, and whatever ends it.
///
///   Run run(tasks, timing, inherited, {});  // The command has a pid, and has not started.
///   ... attach ...
///   run.start();
///   while (run.wait() != Run::Event::kEnd) output.write(render(run.close_interval()));
///   ... stop, and write run.total() ...
///   return run.finish();
class Run {
 public:
  enum class Event { kInterval, kReadable, kTimeout, kEnd };

  /// From here on SIGINT, SIGTERM and SIGHUP end the run instead of the process, and no write
  /// blocks past the run's end: what a stalled reader leaves waits for finish().
  Run(const TaskFilter& tasks, const Timing& timing, const Inherited& inherited,
      const Child::Options& child_options);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  /// The command's process, if there is a command.
  std::optional<pid_t> command_pid() const;

  /// Starts the clock, and the command.
  void start();

  /// Ends the run as soon as the reader has gone. `output` must outlive this.
  void watch_output(Output& output) { output_ = &output; }

  /// Tells the run how to find out whether a measured descendant is alive. Descendants prolong a
  /// run with --children, or with a command and -d. The run stops asking after kEnd.
  void watch_descendants(std::function<bool()> any_alive) { any_alive_ = std::move(any_alive); }

  /// Sleeps until an interval is over, one of `readable` has data, `timeout` passes, or the end.
  Event wait(std::span<const int> readable = {}, std::optional<Duration> timeout = {});

  /// Stops the clock, as wait() does when it gives kEnd. For a caller that ends the run itself.
  Event end();

  /// For when a write finds that the reader has gone: wait() gives kEnd, and finish() gives 0.
  void abandon() { abandoned_ = true; }
  bool abandoned() const { return abandoned_; }

  /// Whether a signal ended the run.
  bool signalled() const { return signalled_; }

  /// Describes the time since the last interval, and begins the next.
  model::RunInfo close_interval();

  /// Describes the time from start() to now, or to the end once wait() has seen it.
  model::RunInfo total() const;

  /// The exit status. Remove the probes first: this waits for a stalled reader, and for a command
  /// that still runs, which is never killed.
  int finish();

 private:
  using Clock = std::chrono::steady_clock;

  bool take_signal();
  bool subjects_ended();
  bool descendants_prolong();
  bool is_over();
  void flush_output();
  model::RunInfo describe(model::Scope scope, Clock::time_point from, Clock::time_point to) const;

  Timing timing_;
  Fd signals_;
  std::optional<Child> child_;
  std::vector<Fd> processes_;
  std::vector<pid_t> threads_;
  bool has_subjects_;
  bool follows_command_;
  bool children_;
  std::function<bool()> any_alive_;
  bool only_descendants_left_ = false;
  bool left_descendants_ = false;
  Output* output_ = nullptr;
  bool abandoned_ = false;
  bool signalled_ = false;
  std::chrono::system_clock::time_point start_of_day_;
  Clock::time_point start_;
  Clock::time_point interval_start_;
  Clock::time_point next_interval_ = Clock::time_point::max();
  Clock::time_point deadline_ = Clock::time_point::max();
  std::optional<Clock::time_point> end_;
  std::string id_ = model::new_run_id();
};

}  // namespace readlat
