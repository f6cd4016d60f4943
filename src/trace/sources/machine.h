#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "kernel/features.h"
#include "kernel/program.h"
#include "kernel/types.h"
#include "symbols/kernel_symbols.h"

namespace readlat::trace {

/// Where the programs find the preempt count; see context.bpf.h.
struct PreemptCount {
  unsigned source = 0;
  unsigned hardirq_shift = 0;
  uint32_t variable_id = 0;
  uint64_t offset = 0;
  uint64_t per_cpu_offsets = 0;
};

/// What planning needs to know about this kernel. Each fact is found when first asked for, because
/// most runs need few of them, and some take longer than all the rest of the start.
class Machine {
 public:
  explicit Machine(kernel::LoadOptions options) : options_(std::move(options)) {}

  kernel::Types& types();
  const symbols::KernelSymbols& symbols();

  /// For BtfFunction::module_fd; -1 if it cannot be had.
  int module_fd(const std::string& module);

  /// Why no function at all can be traced in this way.
  std::optional<std::string> fentry_obstacle();
  std::optional<std::string> kprobe_obstacle() const;

  /// Why this one cannot, or else its name for fentry.
  std::optional<std::string> fentry_obstacle(const std::string& name, const std::string& module,
                                             kernel::BtfFunction& function);
  std::optional<std::string> kprobe_obstacle(const std::string& name) const;

  /// The kernel skips a program, unless it is a kprobe's, while a task that was preempted in it
  /// waits.
  kernel::Preemption preemption();
  bool preempts_syscall_programs();

  /// The functions that one kprobe.multi link can take; none where there is no such link.
  const std::set<std::string, std::less<>>& multi_functions();

  bool has_uprobe_multi() const;
  PreemptCount preempt_count();

  /// Attaching is the last trial. These record how it went, for the next plan.
  void refuse_fentry(std::string reason) { fentry_refusal_ = std::move(reason); }
  void refuse_kprobe(const std::string& name, std::string reason) {
    kprobe_refusals_[name] = std::move(reason);
  }
  void refuse_multi() { multi_refused_ = true; }

  /// Frees the tables, which are large. They are read again if they are asked for.
  void release_tables();

 private:
  kernel::LoadOptions options_;
  std::optional<kernel::Types> types_;
  std::optional<symbols::KernelSymbols> symbols_;
  std::optional<std::set<std::string, std::less<>>> multi_functions_;
  std::map<std::string, Fd> module_fds_;
  std::optional<kernel::Preemption> preemption_;
  bool fentry_tried_ = false;
  std::optional<std::string> fentry_refusal_;
  /// fentry is known to take this many words of arguments. A kernel that takes none beyond those in
  /// registers says so only when a program is attached.
  unsigned fentry_words_ = 6;
  std::map<std::string, std::string> kprobe_refusals_;
  bool multi_refused_ = false;
};

}  // namespace readlat::trace
