#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/fd.h"
#include "counting/plan.h"
#include "counting/rows.h"
#include "counting/subjects.h"

namespace readlat::counting {

/// A plan's descriptors, for each subject. They count between start() and stop().
class Counters {
 public:
  Counters(const Plan& plan, const std::vector<Subject>& subjects);

  /// Opens them for the threads of -p, -t or the command, none of which is missed or counted twice
  /// even if the process starts threads meanwhile.
  static Counters for_tasks(const Plan& plan, const TaskFilter& tasks,
                            std::optional<pid_t> command);

  void start() const;
  void stop() const;

  /// Counts anew on a CPU that has been offline. False if nothing is counted there.
  bool resume_on(int cpu, const Plan& plan, const std::vector<Subject>& subjects);

  /// Every counter since the start, always in the same order. Later ones come at the end.
  std::vector<Sample> read() const;

  /// What was done in another way than was asked, and why events are not supported.
  std::set<std::string> notices() const;

 private:
  struct Counter {
    Sample about;
    Fd fd;
    bool leads = false;
    bool on_exec = false;
    /// Its group may have to wait for the hardware.
    bool multiplexed = false;
    /// The index in `clocks_` of the event that measures the thread's time on this counter's CPU.
    std::optional<size_t> clock;
  };

  struct Unsupported {
    std::string remedy;
    std::vector<std::string> names;
  };

  /// Records why an event is unsupported. The returned text lives as long as the counters.
  const char* note_unsupported(const std::string& name, const perf_event_attr& attr, int error);
  void open_batch(const Plan& plan, const Batch& batch, const Subject& subject,
                  std::optional<size_t> index);
  std::optional<size_t> open_clock(const Subject& subject, int cpu);

  std::vector<Counter> counters_;
  std::vector<Counter> clocks_;
  std::map<std::pair<pid_t, int>, size_t> clock_of_;
  std::set<std::string> notices_;
  /// By their cause.
  std::map<std::string, Unsupported> unsupported_;
};

}  // namespace readlat::counting
