#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "trace/load/copies.h"

namespace readlat::trace {

/// Told how far a slow step is: "attaching", 120 of 300.
using Progress = std::function<void(const char* step, size_t done, size_t all)>;

/// A plan's attachments in the kernel. They go with this object, or with the process.
class Probes {
 public:
  Probes(const Plan& plan, Engine& engine, Progress progress);
  Probes(const Probes&) = delete;
  Probes& operator=(const Probes&) = delete;
  ~Probes();

  /// Attaches all that is not set in processes. False if the run needs a new plan, because of what
  /// this has added to `refusals`.
  bool attach(Refusals& refusals);

  /// Attaches the rest. `command` is the process of the request's command.
  void attach_in_processes(std::optional<pid_t> command);

  /// The optional targets that the kernel refused.
  const std::set<unsigned>& left_out() const { return left_out_; }

  /// The kernel's own count of the probes that it skipped.
  struct Misses {
    /// Nothing if this kernel does not count them all.
    std::optional<uint64_t> all;
    /// As Ledger::skipped_unseen.
    uint64_t unseen = 0;
  };
  Misses kernel_missed();

 private:
  /// The attachments of one link.
  using Batch = std::vector<const Attachment*>;

  struct Link {
    Fd fd;
    const Attachment* first;
  };

  struct Failure {
    const Attachment* attachment;
    int code;
  };

  void check_descriptors() const;
  void link_all(const std::function<bool(const BackendTraits&)>& wanted);
  void link_batch(Batch batch, pid_t pid);
  int link(const Batch& batch, pid_t pid);
  void note_failure(const Attachment& attachment, int code);
  void leave_out_failures(bool in_processes);

  const Plan& plan_;
  Engine& engine_;
  Progress progress_;
  std::optional<pid_t> command_;
  ProgramCopies copies_;
  std::vector<Link> links_;
  std::vector<Failure> failures_;
  std::set<unsigned> left_out_;
  uint64_t lost_by_relays_ = 0;
};

}  // namespace readlat::trace
