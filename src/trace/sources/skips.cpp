// What a preemptible kernel needs, because it skips programs; see core/skips.bpf.h.
#include "trace/sources/steps.h"

namespace readlat::trace {

bool skips_fentry(Facts& facts) {
  return facts.has(Capability::kSkipsPreemptedPrograms) && facts.has(Capability::kPreemption);
}

bool skips_raw_tracepoints(Facts& facts) {
  return facts.has(Capability::kPreemptibleTracepoints) && facts.has(Capability::kPreemption);
}

unsigned add_relay(const Planning& planning, Program program, const std::string& name,
                   const Relay& relay) {
  Plan& plan = planning.plan;
  if (!skips_raw_tracepoints(planning.facts)) {
    plan.add_tracepoint(program, name, relay.cookie);
    return 0;
  }
  for (unsigned copy = 1; copy <= relay.copies; ++copy) {
    plan.add_tracepoint(program, name, relay.cookie | copy << COOKIE_NUMBER_SHIFT);
    plan.attachments.back().skip = copy == 1 ? relay.first : Attachment::Skip::kHarmless;
  }
  return SITE_SKIPPED_IN_RELAY;
}

void plan_doubts(const Planning& planning) {
  const auto& [request, facts, refusals, plan] = planning;
  unsigned flags = 0;
  for (const site& place : plan.sites) flags |= place.flags;
  flags &= SITE_SKIPPED_WHEN_PREEMPTED | SITE_SKIPPED_BY_MAP_CALLS | SITE_SKIPPED_IN_RELAY;
  if (flags == 0 || !skips_fentry(facts)) return;
  if (!facts.has(Capability::kSeesMapCalls)) flags &= ~SITE_SKIPPED_BY_MAP_CALLS;
  if (flags != 0) plan.add_tracepoint(&Programs::doubt_calls, "sched_switch", flags);
}

}  // namespace readlat::trace
