#include "trace/sources/machine.h"

#include <fmt/core.h>

#include <algorithm>

#include "abi/tracer.h"
#include "base/strings.h"
#include "kernel/features.h"
#include "kernel/probes.h"
#include "trace/spec/keys.h"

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

int Machine::module_fd(const std::string& module) {
  if (module.empty()) return 0;
  Fd& fd = module_fds_[module];
  if (!fd) fd = kernel::open_module_btf(module);
  return fd.get();
}

std::optional<std::string> Machine::fentry_obstacle() {
  if (std::exchange(fentry_tried_, true) || fentry_refusal_) return fentry_refusal_;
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
                                                    const std::string& module,
                                                    kernel::BtfFunction& function) {
  if (auto obstacle = fentry_obstacle()) return obstacle;
  const auto prototype = types().function(name, module);
  if (!prototype) return "the kernel's BTF does not describe it";
  function = {.id = prototype->id, .module_fd = module_fd(module)};
  if (function.module_fd < 0) return "reaching a module's BTF takes CAP_SYS_ADMIN";
  const unsigned words = prototype->argument_words();
  if (const int code = try_fexit(function, words > fentry_words_)) {
    return fmt::format("the kernel refuses it for this function ({})", errno_name(code));
  }
  fentry_words_ = std::max(words, fentry_words_);
  return std::nullopt;
}

std::optional<std::string> Machine::kprobe_obstacle() const {
  if (kernel::has_kprobes()) return std::nullopt;
  return "the kernel is built without CONFIG_KPROBE_EVENTS";
}

std::optional<std::string> Machine::kprobe_obstacle(const std::string& name) const {
  const auto refusal = kprobe_refusals_.find(name);
  return refusal == kprobe_refusals_.end() ? kprobe_obstacle() : refusal->second;
}

kernel::Preemption Machine::preemption() {
  if (!preemption_) preemption_ = kernel::preemption();
  return *preemption_;
}

bool Machine::preempts_syscall_programs() {
  // Until these tracepoints could take faults, their programs surely ran without preemption.
  return types().member_offset("tracepoint_ext", "faultable") &&
         preemption() != kernel::Preemption::kVoluntary;
}

const std::set<std::string, std::less<>>& Machine::multi_functions() {
  if (multi_refused_) return multi_functions_.emplace();
  if (multi_functions_) return *multi_functions_;
  auto& names = multi_functions_.emplace();
  if (!symbols().has_addresses() || !kernel::has_kprobe_multi()) return names;
  const auto list = kernel::read_traceable_functions().value_or("");
  for (const auto line : split(list, '\n')) {
    if (!line.empty()) names.emplace(line.substr(0, line.find(' ')));
  }
  return names;
}

bool Machine::has_uprobe_multi() const {
  return !multi_refused_ && kernel::has_uprobe_multi();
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
  multi_functions_.reset();
}

}  // namespace readlat::trace
