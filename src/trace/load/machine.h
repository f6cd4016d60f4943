#pragma once

#include "trace/sources/facts.h"

namespace readlat::trace {

/// The facts of this machine. Each is found when first asked for, because most runs need few of
/// them, and some take longer than all the rest of the start.
class Machine : public Facts {
 public:
  explicit Machine(kernel::LoadOptions options) : options_(std::move(options)) {}

  bool has(Capability capability) override;
  PreemptCount preempt_count() override;
  const symbols::KernelSymbols& symbols() override;
  std::optional<std::string> module_of(const KernelName& name) override {
    return find_module(symbols(), name);
  }
  std::optional<kernel::Prototype> function(const std::string& name,
                                            const std::string& module) override {
    return types().function(name, module);
  }
  std::optional<std::string> fentry_obstacle() override;
  std::optional<std::string> fentry_obstacle(const std::string& name,
                                             const std::string& module) override;
  bool may_hook(const symbols::KernelSymbols::Symbol& function) override;
  std::optional<kernel::Prototype> tracepoint(const std::string& name) override {
    return types().tracepoint(name);
  }
  std::vector<std::string> tracepoints() override { return types().tracepoints(); }
  bool has_module_tracepoint(const std::string& name) override;
  std::optional<kernel::TraceEvent> perf_tracepoint(const std::string& name) override;
  Signature function_signature(const KernelBody& body) override {
    return kernel_function_signature(types(), body);
  }
  Signature tracepoint_signature(const std::string& name) override {
    return trace::tracepoint_signature(types(), name);
  }
  Signature syscall_signature(const std::string& name) override;
  Signature user_signature(const std::string& name, const userfunc::Body& body,
                           bool needed) override;
  Signature usdt_signature(const userfunc::UsdtSite& site) override;
  std::set<pid_t> processes(const TaskFilter& tasks) override { return chosen_processes(tasks); }
  bool has_first_thread(pid_t pid) override;
  std::set<uint64_t> inodes_in_use() override;
  userfunc::Resolution user_functions(const Request& request, const std::string& spec,
                                      bool everywhere) override;
  std::optional<std::string> user_provider(const Request& request,
                                           const std::string& name) override;
  std::vector<userfunc::UsdtSite> usdt_sites(const Request& request, const std::string& spec,
                                             std::vector<std::string>& notices) override;

  kernel::Types& types();

  /// Its id in the kernel's own BTF, or 0, which no program can call.
  uint32_t kfunc(const std::string& name);

  /// Frees the tables, which are large. They are read again if they are asked for.
  void release_tables();

 private:
  bool try_capability(Capability capability);

  kernel::LoadOptions options_;
  std::optional<kernel::Types> types_;
  std::optional<symbols::KernelSymbols> symbols_;
  std::optional<kernel::HookableFunctions> hookable_;
  std::map<Capability, bool> capabilities_;
  kernel::ModuleBtfs modules_;
  bool fentry_tried_ = false;
  std::optional<std::string> fentry_refusal_;
  /// fentry is known to take this many words of arguments. A kernel that takes none beyond those in
  /// registers says so only when a program is attached.
  unsigned fentry_words_ = 6;
};

}  // namespace readlat::trace
