#include "trace/load/machine.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "abi/tracer.h"
#include "base/paranoia.h"
#include "base/process.h"
#include "base/strings.h"
#include "kernel/preemption.h"
#include "kernel/probes.h"
#include "kernel/selection.h"
#include "kernel/version.h"
#include "symbols/mapping.h"
#include "trace/names/words.h"
#include "trace/spec/user_query.h"
#include "trace/values/usdt_signature.h"
#include "trace/values/user_signature.h"

namespace readlat::trace {
namespace {

int try_fexit(const kernel::BtfFunction& function, bool attaches = false) {
  const auto loaded = kernel::load_empty(BPF_PROG_TYPE_TRACING, BPF_TRACE_FEXIT, function);
  const int code = loaded && attaches ? kernel::attach_raw(loaded.fd.get()).error : loaded.error;
  if (code == EMFILE) throw os_error("cannot try fentry", code);
  return code;
}

}  // namespace

kernel::Types& Machine::types() {
  if (!types_) types_.emplace(options_);
  return *types_;
}

const symbols::KernelSymbols& Machine::symbols() {
  if (!symbols_) symbols_ = symbols::KernelSymbols::load();
  return *symbols_;
}

bool Machine::has(Capability capability) {
  const auto known = capabilities_.find(capability);
  if (known != capabilities_.end()) return known->second;
  return capabilities_[capability] = try_capability(capability);
}

bool Machine::try_capability(Capability capability) {
  using enum Capability;
  switch (capability) {
    case kOwnBtf:
      return kernel::has_own_btf();
    case kTypedTask:
      return kernel::has_typed_task();
    case kTaskRegisters:
      return kernel::has_own_btf() && kernel::has_helper(BPF_FUNC_task_pt_regs);
    case kAttachCookies:
      return kernel::has_helper(BPF_FUNC_get_attach_cookie);
    case kCasts:
      return static_cast<bool>(kernel::load_kfunc_call({}, kfunc("bpf_rdonly_cast"),
                                                       types().structure("file").value_or(0)));
    case kPerfEvents:
      return !perf_events_closed();
    case kKprobes:
      return kernel::has_kprobes();
    case kKprobeMulti:
      return kernel::has_kprobe_multi();
    case kKprobeSession:
      return kernel::has_kprobe_session(kfunc("bpf_session_is_return"));
    case kReturnPools:
      return types().member_offset("fprobe", "rethook").has_value();
    case kUprobes:
      return kernel::has_uprobes();
    case kUprobeMulti:
      return kernel::has_uprobe_multi();
    case kUprobeSession:
      return kernel::has_uprobe_session(kfunc("bpf_session_is_return"));
    case kPreemption:
      return kernel::is_preemptible();
    case kSeesMapCalls:
      return has(kOwnBtf) && kernel::can_address(types().variable("bpf_prog_active").value_or(0));
    case kLazyMaps:
      return types().member_offset("bpf_htab", "ma").has_value();
    case kInitialPidNamespace:
      return kernel::own_pid_namespace() == 0;
    case kSkipsPreemptedPrograms:
      return types().member_offset("bpf_prog", "active").has_value();
    case kPreemptibleTracepoints:
      return types().member_offset("tracepoint_ext", "faultable").has_value();
    case kLockingUserReads:
      return kernel::user_reads_take_lock();
    case kPrivateStacks:
      return types().member_offset("bpf_prog_aux", "priv_stack_ptr").has_value();
  }
  return false;
}

std::optional<std::string> Machine::fentry_obstacle() {
  if (std::exchange(fentry_tried_, true)) return fentry_refusal_;
  if (!kernel::has_own_btf()) return fentry_refusal_ = "the kernel has no BTF of its own";
  // Every kernel has this one, and it is fit for fentry.
  const auto sample = types().function("vfs_read", "");
  if (const int code = sample ? try_fexit({.id = sample->id}) : 0) {
    fentry_refusal_ =
        fmt::format("the kernel refuses to load such programs ({})", errno_name(code));
  }
  return fentry_refusal_;
}

std::optional<std::string> Machine::fentry_obstacle(const std::string& name,
                                                    const std::string& module) {
  if (auto obstacle = fentry_obstacle()) return obstacle;
  const auto prototype = types().function(name, module);
  if (!prototype) return "the kernel's BTF does not describe it";
  const kernel::BtfFunction function{.id = prototype->id, .module_fd = modules_.fd(module)};
  if (function.module_fd < 0) return "reaching a module's BTF takes CAP_SYS_ADMIN";
  const unsigned words = prototype->argument_words();
  if (const int code = try_fexit(function, words > fentry_words_)) {
    return fmt::format("the kernel refuses it for this function ({})", errno_name(code));
  }
  fentry_words_ = std::max(words, fentry_words_);
  return std::nullopt;
}

uint32_t Machine::kfunc(const std::string& name) {
  const auto prototype = has(Capability::kOwnBtf) ? types().function(name, "") : std::nullopt;
  return prototype ? prototype->id : 0;
}

bool Machine::may_hook(const symbols::KernelSymbols::Symbol& function) {
  if (!hookable_) hookable_.emplace();
  return hookable_->may_contain(function.name, function.address);
}

bool Machine::has_module_tracepoint(const std::string& name) {
  const auto program = kernel::load_empty(BPF_PROG_TYPE_RAW_TRACEPOINT);
  return program && kernel::attach_raw(program.fd.get(), name.c_str());
}

std::optional<kernel::TraceEvent> Machine::perf_tracepoint(const std::string& name) {
  return has(Capability::kPerfEvents) ? kernel::find_trace_event(name) : std::nullopt;
}

Signature Machine::syscall_signature(const std::string& name) {
  return trace::syscall_signature(
      types(), name, kernel::read_event_format("syscalls/sys_enter_" + syscall_event_name(name)));
}

Signature Machine::user_signature(const std::string& name, const userfunc::Body& body,
                                  bool needed) {
  auto signature = trace::user_signature(name, body, needed);
  signature.has_counted_strings = body.go != nullptr;
  return signature;
}

Signature Machine::usdt_signature(const userfunc::UsdtSite& site) {
  return trace::usdt_signature(site);
}

bool Machine::has_first_thread(pid_t pid) {
  return live_thread(pid) == pid;
}

/// Devices are left out: overlayfs and btrfs report one to stat and another in the maps.
std::set<uint64_t> Machine::inodes_in_use() {
  std::set<uint64_t> inodes;
  for (const pid_t pid : list_processes()) {
    for (const auto& mapping : symbols::read_mappings(pid)) inodes.insert(mapping.inode);
  }
  return inodes;
}

userfunc::Resolution Machine::user_functions(const Request& request, const std::string& spec,
                                             bool everywhere) {
  auto query = user_query(request, spec);
  query.everywhere |= everywhere;
  return userfunc::resolve(query);
}

std::optional<std::string> Machine::user_provider(const Request& request, const std::string& name) {
  return userfunc::find_provider(name, user_query(request, ""));
}

std::vector<userfunc::UsdtSite> Machine::usdt_sites(const Request& request, const std::string& spec,
                                                    std::vector<std::string>& notices) {
  return userfunc::find_usdt(user_query(request, spec), notices);
}

PreemptCount Machine::preempt_count() {
  // The kernels that count nested interrupt disabling do so in the byte that hardirqs had.
  // BTF that leaves out the per-CPU variables says nothing, and the symbols are asked instead.
  const auto has_symbol = [this](const char* name) { return symbols().find(name) != nullptr; };
  const bool moved =
      types().variable("runqueues")
          ? types().variable("local_interrupt_disable_state").has_value()
          : has_symbol("local_interrupt_disable_state") || has_symbol("_raw_spin_lock_irq_disable");
  PreemptCount count{.source = PREEMPT_IN_TASK, .hardirq_shift = moved ? 24U : 16U};
#if defined(__x86_64__)
  const auto member = types().member_offset("pcpu_hot", "preempt_count");
  const char* name = member ? "pcpu_hot" : "__preempt_count";
  count.offset = member.value_or(0);
  if (const auto variable = types().variable(name);
      variable && kernel::has_own_btf() && kernel::can_address(*variable)) {
    count.source = PREEMPT_BY_TYPE;
    count.variable_id = *variable;
    return count;
  }
  const auto place = types().per_cpu_offset(name);
  const auto runqueue = types().per_cpu_offset("runqueues");
  if (place && runqueue && types().member_offset("cfs_rq", "rq")) {
    count.source = PREEMPT_BY_RUNQUEUE;
    count.offset += uint64_t{*place} - *runqueue;
    return count;
  }
  const auto* symbol = symbols().find(name);
  const auto* bases = symbols().find("__per_cpu_offset");
  if (symbol == nullptr || bases == nullptr || bases->address == 0)
    return {.source = PREEMPT_UNKNOWN};
  count.source = PREEMPT_BY_ADDRESS;
  count.offset += symbol->address;
  count.per_cpu_offsets = bases->address;
#endif
  return count;
}

void Machine::release_tables() {
  types_.reset();
  symbols_.reset();
  hookable_.reset();
}

}  // namespace readlat::trace
