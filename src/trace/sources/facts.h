#pragma once

#include <optional>
#include <set>
#include <string>

#include "kernel/features.h"
#include "kernel/tracefs.h"
#include "kernel/types.h"
#include "trace/names/kernel_modules.h"
#include "trace/spec/request.h"
#include "trace/values/kernel_signatures.h"
#include "userfunc/usdt.h"

namespace readlat::trace {

enum class Capability {
  kOwnBtf,
  /// The helpers bpf_get_current_task_btf(), bpf_task_pt_regs() and bpf_get_attach_cookie().
  kTypedTask,
  kTaskRegisters,
  kAttachCookies,
  /// The kfunc bpf_rdonly_cast() (6.2).
  kCasts,
  /// This process may open perf events, which single kprobes are.
  kPerfEvents,
  kKprobes,
  kKprobeMulti,
  kKprobeSession,
  /// The links of the two above take their return probes from a pool (before 6.14).
  kReturnPools,
  kUprobes,
  kUprobeMulti,
  kUprobeSession,
  /// See kernel::is_preemptible().
  kPreemption,
  /// The kernel skips a program, unless it is a kprobe's, while a task that was preempted in it
  /// waits on the same CPU (5.12). Before that, it ran fentry without preemption.
  kSkipsPreemptedPrograms,
  /// Raw tracepoints may run with preemption on: those of system calls from 6.13, and all by 7.3.
  kPreemptibleTracepoints,
  /// A program can see whether a task is preempted in a map system call.
  kSeesMapCalls,
  /// A hash map that is not preallocated is safe in any probe (6.1).
  kLazyMaps,
  /// This process sees the ids that the kernel keeps in a task.
  kInitialPidNamespace,
  /// The JIT may keep a program's stack in a per-CPU area (6.13).
  kPrivateStacks,
  /// See kernel::user_reads_take_lock().
  kLockingUserReads,
};

/// Where the programs find the preempt count; see core/context.bpf.h.
struct PreemptCount {
  unsigned source = 0;
  unsigned hardirq_shift = 0;
  uint32_t variable_id = 0;
  uint64_t offset = 0;
  uint64_t per_cpu_offsets = 0;
};

/// Everything that the planner may know about a machine. It asks nothing of the system itself, so a
/// test can plan for any kernel. load/machine.h answers for the real one.
class Facts {
 public:
  virtual ~Facts() = default;

  virtual bool has(Capability capability) = 0;
  virtual PreemptCount preempt_count() = 0;

  virtual const symbols::KernelSymbols& symbols() = 0;
  /// As find_module() gives it.
  virtual std::optional<std::string> module_of(const KernelName& name) = 0;
  virtual std::optional<kernel::Prototype> function(const std::string& name,
                                                    const std::string& module) = 0;
  /// Why fentry can trace no function at all, and why it cannot trace this one.
  virtual std::optional<std::string> fentry_obstacle() = 0;
  virtual std::optional<std::string> fentry_obstacle(const std::string& name,
                                                     const std::string& module) = 0;
  /// False if it is known that a kprobe.multi link cannot take this one. The first call is slow.
  virtual bool may_hook(const symbols::KernelSymbols::Symbol& function) = 0;

  /// These two know only the tracepoints in the kernel's BTF, which leaves out those of modules.
  virtual std::optional<kernel::Prototype> tracepoint(const std::string& name) = 0;
  virtual std::vector<std::string> tracepoints() = 0;
  virtual bool has_module_tracepoint(const std::string& name) = 0;
  /// As kernel::find_trace_event() gives it, if this process can attach through perf.
  virtual std::optional<kernel::TraceEvent> perf_tracepoint(const std::string& name) = 0;

  /// As the functions of these names in trace/values give them.
  virtual Signature function_signature(const KernelBody& body) = 0;
  virtual Signature tracepoint_signature(const std::string& name) = 0;
  virtual Signature syscall_signature(const std::string& name) = 0;
  virtual Signature user_signature(const std::string& name, const userfunc::Body& body,
                                   bool needed) = 0;
  virtual Signature usdt_signature(const userfunc::UsdtSite& site) = 0;

  /// The processes that -p, -t and --children choose now.
  virtual std::set<pid_t> processes(const TaskFilter& tasks) = 0;
  virtual bool has_first_thread(pid_t pid) = 0;
  /// The inodes of the code that processes run now.
  virtual std::set<uint64_t> inodes_in_use() = 0;
  /// As userfunc::resolve() and userfunc::find_provider() give them for the request's programs.
  virtual userfunc::Resolution user_functions(const Request& request, const std::string& spec,
                                              bool everywhere) = 0;
  virtual std::optional<std::string> user_provider(const Request& request,
                                                   const std::string& name) = 0;
  virtual std::vector<userfunc::UsdtSite> usdt_sites(const Request& request,
                                                     const std::string& spec,
                                                     std::vector<std::string>& notices) = 0;
};

}  // namespace readlat::trace
