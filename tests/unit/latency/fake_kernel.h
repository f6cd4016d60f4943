#pragma once

#include "trace/sources/steps.h"

namespace readlat::trace {

/// A kernel on which everything works and nothing is preempted, until a test says otherwise.
struct FakeKernel : Facts {
  std::set<Capability> lacks;
  kernel::Preemption mode = kernel::Preemption::kVoluntary;
  bool has_fentry = true;
  bool has_multi = true;
  bool has_perf = true;
  PreemptCount count{.source = PREEMPT_BY_TYPE};
  std::set<uint64_t> shared_inodes;

  /// It has vfs_read, vfs_write, tcp_sendmsg, handle_mm_fault, two copies of twin, the 3 functions
  /// few_N and the 20 functions many_N.
  FakeKernel() : table_(kallsyms()) {
    for (const auto& symbol : table_.all()) hookable_.emplace(symbol.name);
  }

  bool has(Capability capability) override { return !lacks.contains(capability); }
  kernel::Preemption preemption() override { return mode; }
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
  const std::set<std::string, std::less<>>& multi_functions() override {
    if (!has_multi || !has(Capability::kKprobes)) hookable_.clear();
    return hookable_;
  }
  std::optional<kernel::Prototype> tracepoint(const std::string& name) override {
    if (!name.starts_with("block_")) return std::nullopt;
    return kernel::Prototype{.parameters = {{.points_to = "request", .is_pointer = true}}};
  }
  std::vector<std::string> tracepoints() override { return {}; }
  bool has_module_tracepoint(const std::string& /*name*/) override { return false; }
  std::optional<uint64_t> perf_tracepoint(const std::string& /*name*/) override {
    return has_perf ? std::optional(21) : std::nullopt;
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
  std::optional<std::string> user_provider(const Request& /*request*/,
                                           const std::string& /*name*/) override {
    return {};
  }

 private:
  static std::string kallsyms() {
    std::vector<std::string> names{"vfs_read",        "vfs_write", "tcp_sendmsg",
                                   "handle_mm_fault", "twin",      "twin"};
    for (int i = 0; i < 3; ++i) names.push_back("few_" + std::to_string(i));
    for (int i = 0; i < 20; ++i) names.push_back("many_" + std::to_string(i));
    std::string text;
    for (size_t i = 0; i < names.size(); ++i)
      text += std::to_string(1000 + i) + " T " + names[i] + '\n';
    return text;
  }

  symbols::KernelSymbols table_;
  std::set<std::string, std::less<>> hookable_;
};

}  // namespace readlat::trace
