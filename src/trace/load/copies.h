#pragma once

#include <atomic>
#include <future>
#include <map>
#include <thread>

#include "trace/load/engine.h"

namespace readlat::trace {

/// The loaded program for each attachment. Where the kernel cannot pass a cookie, that is a copy
/// with the cookie patched in. The verifier takes most of the time of attaching a family, so the
/// copies are loaded by other threads, while the first ones are being attached.
class ProgramCopies {
 public:
  ProgramCopies(const Plan& plan, const Engine& engine) : plan_(plan), engine_(engine) {}

  bool passes_cookie(const Attachment& attachment) const;

  /// How many copies the plan needs.
  size_t count() const;

  /// Begins to load those of these attachments, in their order. The threads stop with the result.
  [[nodiscard]] std::vector<std::jthread> load(const std::vector<const Attachment*>& attachments);

  /// The program's descriptor. It waits for a copy that load() has begun.
  int program_for(const Attachment& attachment) const;

 private:
  using Id = std::pair<bpf_program*, unsigned>;

  /// Nothing if the attachment uses the engine's own program.
  std::optional<Id> copy_for(const Attachment& attachment) const;

  const Plan& plan_;
  const Engine& engine_;
  kernel::ModuleBtfs modules_;
  std::map<Id, std::shared_future<kernel::Attempt>> copies_;
  std::vector<std::packaged_task<kernel::Attempt()>> queue_;
  std::atomic<size_t> next_ = 0;
};

}  // namespace readlat::trace
