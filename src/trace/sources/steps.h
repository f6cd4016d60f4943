#pragma once

#include "trace/sources/plan.h"
#include "trace/sources/skeleton.h"

/// The steps of make_plan(), each of which has a file in this folder.
namespace readlat::trace {

/// What a step reads, and the plan that it adds to.
struct Planning {
  const Request& request;
  Facts& facts;
  const Refusals& refusals;
  Plan& plan;
};

/// One for each kind of target.
void plan_syscalls(const Planning& planning);
void plan_kernel_functions(const Planning& planning);
void plan_user_functions(const Planning& planning);
void plan_spans(const Planning& planning);
void plan_disk(const Planning& planning);
void plan_transfers(const Planning& planning);
void plan_runq(const Planning& planning);
void plan_faults(const Planning& planning);

/// These run once all targets are known.
void plan_uprobes(const Planning& planning);
void plan_values(const Planning& planning);
void plan_delays(const Planning& planning);
void plan_measurements(const Planning& planning);
void plan_syscall_tracepoints(const Planning& planning);
void plan_doubts(const Planning& planning);
void plan_features(const Planning& planning);

/// Whether the kernel may preempt a program of fentry, or of a raw tracepoint, and then skip it for
/// the other tasks on that CPU.
bool skips_fentry(Facts& facts);
bool skips_raw_tracepoints(Facts& facts);

struct Relay {
  unsigned cookie = 0;
  unsigned copies = RELAY_COPIES;
  Attachment::Skip first = Attachment::Skip::kFirstOfRelay;
};

/// For a program that only tidies up, and so takes no notes and runs in each copy.
constexpr Relay kTidying{.copies = 2, .first = Attachment::Skip::kHarmless};

/// Adds a raw tracepoint that may fire with preemption on: as a relay, where that takes one.
/// Returns the flags of the sites that depend on it.
unsigned add_relay(const Planning& planning, Program program, const std::string& name,
                   const Relay& relay = {});

/// Attaches to the entry or the return of every system call: by the second program where that has
/// to go through perf. Returns the flags of the sites that depend on it.
unsigned add_syscall_tracepoint(const Planning& planning, bool returns, Program raw,
                                Program through_perf, unsigned cookie = 0);

/// If the run has --runq. Its program on sched_switch has to come after that of a measurement.
void add_runq_tracepoints(Plan& plan);

/// Tells the user that an untyped argument is read as a whole register.
void remark_on_width(const Expression& expression, const Signature& signature, Plan& plan);

/// Adds the system call, or joins the target that has it already. Returns its site.
unsigned add_syscall(Plan& plan, model::Target label, const SyscallNumbers& numbers,
                     bool in_family);

/// Throws unless each word of --syscall and of --not-syscall names a call.
void check_syscall_names(const Request& request);

/// The calls that --not-syscall leaves out.
std::set<std::string> left_out_syscalls(const Request& request);

/// The calls that --reads and --writes choose, with any that are left out.
std::vector<std::string> transfer_syscalls(const Request& request);

/// Adds faults on mapped files, or says why they cannot be timed.
std::optional<std::string> add_file_faults(const Planning& planning);

}  // namespace readlat::trace
