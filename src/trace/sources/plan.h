#pragma once

#include <string>
#include <vector>

#include "abi/tracer.h"
#include "model/latency/report.h"
#include "trace/names/syscall_table.h"
#include "trace/sources/machine.h"
#include "trace/spec/request.h"

namespace readlat::trace {

struct PlannedTarget {
  model::Target label;
  /// A pattern found it. If it cannot be attached it is left out, and with no calls it has no row.
  bool in_family = false;
  /// What the planner knows that would explain a lack of calls, as a clause.
  std::string no_calls_reason;
};

struct FunctionProbe {
  enum class Way { kFentry, kKprobe, kKprobeMulti };

  unsigned site;
  Way way;
  std::string symbol;
  std::string module;
  uint64_t address;
  uint32_t btf_id;
};

struct SyscallProbe {
  unsigned site;
  SyscallNumbers numbers;
};

struct UserProbe {
  unsigned site;
  userfunc::Body body;
  /// The processes in which to set it. With neither these nor `in_command_only`, it is all.
  std::vector<pid_t> pids;
  bool in_command_only = false;

  bool is_confined() const { return in_command_only || !pids.empty(); }
};

/// A program on a tracepoint.
struct Hook {
  const char* program;
  std::string tracepoint;
  /// For PATCH_COOKIE.
  std::optional<unsigned> stamp;
  /// If it is attached through perf.
  std::optional<uint64_t> perf_id;
  /// It is attached only for one system call, before the run.
  bool once = false;
};

/// What to attach, and how.
struct Plan {
  std::vector<PlannedTarget> targets;
  std::vector<site> sites;
  std::vector<FunctionProbe> functions;
  std::vector<SyscallProbe> syscalls;
  std::vector<UserProbe> user;
  bool uprobe_multi = false;
  /// The kernel may keep a program's stack in a per-CPU area.
  bool private_stacks = false;
  /// The programs can call bpf_task_pt_regs().
  bool typed_registers = false;
  bool several_stacks = false;
  /// In the order of attaching.
  std::vector<Hook> hooks;
  /// Of block_getrq and of block_rq_issue.
  unsigned bio_argument = 0;
  unsigned request_argument = 0;
  PreemptCount preempt_count;
  /// What the user should be told before the run.
  std::vector<std::string> notices;

  /// These return the new one's number, and throw past the limit.
  unsigned add_target(model::Target label, bool in_family);
  unsigned add_site(const site& place);

  PlannedTarget& target_of(unsigned site) { return targets.at(sites.at(site).target); }
  const PlannedTarget& target_of(unsigned site) const { return targets.at(sites.at(site).target); }
  bool has_site(site_kind kind) const;
};

Plan make_plan(const Request& written, Machine& machine);

/// The parts of make_plan().
void plan_kernel_functions(const Request& request, Machine& machine, Plan& plan);
void plan_user_functions(const Request& request, Machine& machine, Plan& plan);
void plan_syscalls(const Request& request, Plan& plan);
void plan_tracepoints(const Request& request, Machine& machine, Plan& plan);
void plan_transfers(const Request& request, Machine& machine, Plan& plan);
void remark_on_idle_options(const Request& request, Plan& plan);
void plan_explain(Machine& machine, Plan& plan);

/// Adds faults on mapped files, or says why they cannot be timed.
std::optional<std::string> plan_file_faults(const Request& request, Machine& machine, Plan& plan);

/// x86's interrupts that have tracepoints of their own, by their numbers in `struct actor`.
const std::vector<std::string>& interrupt_vectors();

/// Adds the system call, or joins the target that has it already. Returns its site.
unsigned plan_syscall(Plan& plan, model::Target label, const SyscallNumbers& numbers,
                      bool in_family);

/// "a, b, c and 20 more".
std::string name_some(const std::vector<std::string>& names);

}  // namespace readlat::trace
