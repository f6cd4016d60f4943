#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "sample/kernel_filter.h"
#include "sample/plan.h"
#include "sample/ring.h"

namespace readlat::sample {

/// The open perf events of a run, and their rings.
///
/// Side-band records (mmap, comm, fork and exit) come through events and rings of their own. So a
/// flood of samples cannot crowd them out, and a new file is opened while its process still lives.
class EventSet {
 public:
  /// `filter` may be null. Side-band records flow at once, and samples from start() or the exec.
  EventSet(const Plan& plan, const Options& options, const KernelFilter* filter,
           std::optional<pid_t> command);

  void start() const;
  void stop() const;

  enum class Arrival { kIrrelevant, kResumed, kMissed };

  /// Opens the whole-CPU events anew on a CPU that has come online. Events on tasks outlast a CPU's
  /// time offline, but cannot be given to the tasks that were forked meanwhile.
  Arrival on_cpu_online(int cpu);

  /// After stop(), for a hardware event: its count, the time that the sampled tasks ran, and the
  /// part of that in which the event had a counter.
  model::Reading reading(uint64_t elapsed_ns) const;

  bool on_whole_cpus() const { return !on_tasks_ || plan_.on_whole_cpus; }

  /// Whether any task that has inherited the events is alive. False if they are on whole CPUs.
  bool any_task_alive() const;

  std::vector<int> ring_fds() const;
  std::deque<Ring>& rings() { return rings_; }

  /// A thread that starts while its process's events are being opened may inherit one and be given
  /// another. This returns true for the samples of one of the two events.
  bool is_duplicate(const RawSample& sample);

  /// When a thread ends: its id may become another's.
  void forget(pid_t tid);

 private:
  bool is_sampled(int cpu) const;
  void add_rings(int cpu);
  void open_notes(int cpu);
  void follow_processes();
  /// `tid` is -1 for everyone.
  void open_on(pid_t tid, bool sampled);
  /// These two do nothing if the thread has ended, or the CPU is offline.
  void open_side_band(pid_t tid, int cpu);
  void open_sampled(pid_t tid, int cpu);
  Fd open(perf_event_attr attr, pid_t tid, int cpu, bool inherit) const;

  const Plan& plan_;
  const Options& options_;
  const TaskFilter& tasks_;
  const KernelFilter* filter_;
  size_t side_band_bytes_ = 0;
  size_t sample_bytes_ = 0;
  std::deque<Ring> rings_;
  std::map<int, const Ring*> sample_rings_;
  std::map<int, const Ring*> side_band_rings_;
  std::vector<Fd> sampled_;
  /// For each of `sampled_` that is a task's hardware event, an event that never waits for a
  /// counter.
  std::vector<Fd> clocks_;
  std::vector<Fd> side_band_;
  std::vector<Fd> notes_;
  bool on_tasks_ = false;
  bool has_late_threads_ = false;
  /// For each thread and CPU, the id of the one event whose samples are kept.
  std::map<std::pair<pid_t, uint32_t>, uint64_t> kept_event_;
};

}  // namespace readlat::sample
