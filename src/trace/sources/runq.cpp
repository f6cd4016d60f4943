// --runq: the wait for a CPU. It needs only the scheduler's tracepoints. A thread's total agrees
// with the second figure in /proc/PID/task/TID/schedstat.
#include "trace/sources/steps.h"

namespace readlat::trace {

void plan_runq(const Planning& planning) {
  const auto& [request, facts, refusals, plan] = planning;
  if (!request.runq) return;
  plan.features |= FEATURE(RUNQ);
  plan.add_site({.flags = SITE_IS_RUNQ,
                 .target = plan.add_target({{.name = model::kRunqTarget, .backend = "tracepoint"}}),
                 .kind = SITE_REQUEST},
                [](Facts&, bool) {
                  return Signature{.name = model::kRunqTarget,
                                   .result = {.type = resolve_type({"void"}, {})},
                                   .untyped_because = "a wait for a CPU has no arguments"};
                });
}

void add_runq_tracepoints(Plan& plan) {
  const auto place = std::ranges::find_if(plan.sites, is_runq);
  if (place == plan.sites.end()) return;
  const auto number = static_cast<unsigned>(place - plan.sites.begin());
  plan.add_tracepoint(&Programs::on_runq_switch, "sched_switch", number);
  plan.add_tracepoint(&Programs::on_runq_wakeup, "sched_wakeup", number);
  plan.add_tracepoint(&Programs::on_runq_birth, "sched_wakeup_new", number);
}

}  // namespace readlat::trace
