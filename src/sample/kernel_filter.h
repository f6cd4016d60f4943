#pragma once

#include <memory>

#include "base/fd.h"
#include "sample/options.h"

namespace readlat::kernel {
class Selection;
}

namespace readlat::sample {

/// The BPF program that decides, on each overflow, whether the task is one of the chosen.
class KernelFilter {
 public:
  /// Before the command is forked. `sampled_map` is trace::Tracer's, or -1.
  KernelFilter(const Options& options, int sampled_map);
  ~KernelFilter();

  /// The events that inherit from `event` get the program too. It goes when they are closed.
  void attach(const Fd& event) const;

  /// Under --by cgroup, the program writes its notes of each CPU to such a BPF output event.
  void send_notes_to(int cpu, const Fd& event) const;

  kernel::Selection& selection();

  /// How many samples it has been asked about, and how many of them it has let through.
  struct Counts {
    uint64_t seen = 0;
    uint64_t kept = 0;
  };
  Counts counts() const;

 private:
  struct Loaded;
  std::unique_ptr<Loaded> loaded_;
};

}  // namespace readlat::sample
