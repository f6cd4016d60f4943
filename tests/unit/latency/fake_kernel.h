#pragma once

#include "trace/sources/steps.h"

namespace readlat::trace {

/// A kernel on which everything works and nothing is preempted, until a test says otherwise.
struct FakeKernel : Facts {
  std::set<Capability> lacks;
  bool preemptible = false;
  bool has_fentry = true;
  PreemptCount count{.source = PREEMPT_BY_TYPE};
  std::set<uint64_t> shared_inodes;
  std::set<uint64_t> unhookable;
  std::string first_field = "void * subject";

  /// It has vfs_read, vfs_write, tcp_sendmsg, handle_mm_fault, two copies of twin, the 3 functions
  /// few_N and the 20 functions many_N.
  explicit FakeKernel(bool shows_addresses = true) : table_(kallsyms(shows_addresses)) {}

  bool has(Capability capability) override {
    return capability == Capability::kPreemption ? preemptible : !lacks.contains(capability);
  }
  PreemptCount preempt_count() override { return count; }
  const symbols::KernelSymbols& symbols() override { return table_; }
  std::optional<std::string> module_of(const KernelName& /*name*/) override { return {}; }
  std::optional<kernel::Prototype> function(const std::string& /*name*/,
                                            const std::string& /*module*/) override {
    return kernel::Prototype{.id = 7, .result_size = 8};
  }
  std::optional<std::string> fentry_obstacle() override {
    return has_fentry ? std::nullopt : std::optional("no trampolines");
  }
  std::optional<std::string> fentry_obstacle(const std::string& /*name*/,
                                             const std::string& /*module*/) override {
    return fentry_obstacle();
  }
  bool may_hook(const symbols::KernelSymbols::Symbol& function) override {
    return !unhookable.contains(function.address);
  }
  std::optional<kernel::Prototype> tracepoint(const std::string& name) override {
    if (!name.starts_with("block_")) return std::nullopt;
    return kernel::Prototype{.parameters = {{.points_to = "request", .is_pointer = true}}};
  }
  std::vector<std::string> tracepoints() override { return {}; }
  bool has_module_tracepoint(const std::string& /*name*/) override { return false; }
  std::optional<kernel::TraceEvent> perf_tracepoint(const std::string& /*name*/) override {
    if (!has(Capability::kPerfEvents)) return std::nullopt;
    return kernel::TraceEvent{21, first_field, 8};
  }
  /// Nothing has names or types.
  Signature function_signature(const KernelBody& body) override {
    return untyped_signature(body.function, argument_words(), "it is a fake");
  }
  Signature tracepoint_signature(const std::string& name) override {
    return syscall_signature(name);
  }
  Signature syscall_signature(const std::string& name) override {
    return untyped_signature(name, first_words(2), "it is a fake");
  }
  Signature user_signature(const std::string& name, const userfunc::Body& /*body*/,
                           bool /*needed*/) override {
    return function_signature({name});
  }
  std::set<pid_t> processes(const TaskFilter& tasks) override {
    return {tasks.pids.begin(), tasks.pids.end()};
  }
  bool has_first_thread(pid_t /*pid*/) override { return true; }
  std::set<uint64_t> inodes_in_use() override { return shared_inodes; }
  /// Every user function is in the file with inode 5, and has two return instructions.
  userfunc::Resolution user_functions(const Request& /*request*/, const std::string& spec,
                                      bool /*everywhere*/) override {
    auto file = std::make_shared<userfunc::File>();
    file->inode = 5;
    return {{{spec, {{.file = file, .entry = 0x10, .returns = {{0x20}, {0x30}}}}}}};
  }
  Signature usdt_signature(const userfunc::UsdtSite& site) override {
    return function_signature({site.note.name});
  }
  std::vector<userfunc::UsdtSite> usdt_sites(const Request& /*request*/, const std::string& spec,
                                             std::vector<std::string>& /*notices*/) override {
    const auto file = std::make_shared<userfunc::File>();
    return {{{.name = spec, .offset = 0x40, .semaphore_offset = 0x80}, file},
            {{.name = spec, .offset = 0x50, .semaphore_offset = 0x80}, file}};
  }
  std::optional<std::string> user_provider(const Request& /*request*/,
                                           const std::string& /*name*/) override {
    return {};
  }

 private:
  static std::string kallsyms(bool shows_addresses) {
    std::vector<std::string> names{"vfs_read",        "vfs_write", "tcp_sendmsg",
                                   "handle_mm_fault", "twin",      "twin"};
    for (int i = 0; i < 3; ++i) names.push_back("few_" + std::to_string(i));
    for (int i = 0; i < 20; ++i) names.push_back("many_" + std::to_string(i));
    std::string text;
    for (size_t i = 0; i < names.size(); ++i)
      text += std::to_string(shows_addresses ? 1000 + i : 0) + " T " + names[i] + '\n';
    return text;
  }

  symbols::KernelSymbols table_;
};

}  // namespace readlat::trace
