// What --explain, `top` and -e attach, to follow a thread while it is in a call.
#include "trace/sources/steps.h"

namespace readlat::trace {
namespace {

void follow_waits(Facts& facts, Plan& plan) {
  plan.user_reads_lock = facts.has(Capability::kLockingUserReads);
  plan.add_tracepoint(plan.fault_site ? &Programs::on_switch_with_faults : &Programs::on_switch,
                      "sched_switch", plan.fault_site);
  plan.add_tracepoint(&Programs::on_waking, "sched_waking");
  if (plan.has(EXPLAIN) || !plan.has(RUNQ))
    plan.add_tracepoint(&Programs::on_wakeup, "sched_wakeup");
  if (facts.tracepoint("contention_begin")) {
    plan.add_tracepoint(&Programs::on_contention_end, "contention_end");
    plan.attachments.back().skip = Attachment::Skip::kHarmless;
    plan.add_tracepoint(&Programs::on_contention_begin, "contention_begin");
    plan.attachments.back().skip = Attachment::Skip::kHarmless;
  }
}

void follow_interrupts(Facts& facts, Plan& plan) {
  plan.add_tracepoint(&Programs::on_irq_exit, "irq_handler_exit");
  plan.add_tracepoint(&Programs::on_irq_entry, "irq_handler_entry");
  plan.add_tracepoint(&Programs::on_softirq_exit, "softirq_exit");
  plan.add_tracepoint(&Programs::on_softirq_entry, "softirq_entry");
  for (unsigned number = 0; number < interrupt_vectors().size(); ++number) {
    const auto& name = interrupt_vectors()[number];
    if (!facts.tracepoint(name + "_entry")) continue;
    plan.add_tracepoint(&Programs::on_irq_exit, name + "_exit");
    plan.add_tracepoint(&Programs::on_vector_entry, name + "_entry", number);
  }
}

}  // namespace

const std::vector<std::string>& interrupt_vectors() {
  static const std::vector<std::string> names{"local_timer",   "reschedule",
                                              "call_function", "call_function_single",
                                              "irq_work",      "x86_platform_ipi"};
  return names;
}

void plan_measurements(const Planning& planning) {
  const auto& [request, facts, refusals, plan] = planning;
  const bool counts = !request.events.empty();
  if (counts) plan.features |= FEATURE(COUNTERS);
  if (request.explain) plan.features |= FEATURE(EXPLAIN) | FEATURE(FILE_IO);  // A cell has a file.
  // The programs on a tracepoint run in the order of attaching.
  if (counts) plan.add_tracepoint(&Programs::pause_counters, "sched_switch");
  if (plan.follows_waits()) follow_waits(facts, plan);
  if (request.explain) follow_interrupts(facts, plan);
  add_runq_tracepoints(plan);
  if (counts) plan.add_tracepoint(&Programs::resume_counters, "sched_switch");
  const bool reads_user_registers = plan.follows_waits() || plan.has(PATH_ARGUMENTS) ||
                                    plan.has(SOCKETS) || plan.has(CALL_STACKS);
  if (reads_user_registers && !facts.has(Capability::kTaskRegisters)) {
    plan.attachments.push_back(
        {.program = &Programs::find_user_registers, .name = "sys_enter", .once = true});
  }
}

}  // namespace readlat::trace
