#include "trace/sources/plan.h"

#include "base/units.h"
#include "trace/sources/steps.h"

namespace readlat::trace {

__u16 Plan::add_target(PlannedTarget target) {
  if (targets.size() == Limits::kMaxTargets) {
    throw usage_error(
        "there are more targets than the limit of " + format_count(Limits::kMaxTargets),
        "Trace them in several runs.");
  }
  targets.push_back(std::move(target));
  return static_cast<__u16>(targets.size() - 1);
}

unsigned Plan::add_site(const site& place, DescribeSite signature,
                        const std::optional<Origin>& origin) {
  // The last number stands for "no site" in the programs.
  if (sites.size() == MAX_SITES - 1) {
    throw usage_error(
        "the targets have more copies than the limit of " + format_count(MAX_SITES - 1),
        "Trace them in several runs.");
  }
  sites.push_back(place);
  origins.push_back(origin.value_or(Origin{.kind = static_cast<site_kind>(place.kind),
                                           .name = targets.at(place.target).label.name,
                                           .has_stack = place.kind != SITE_REQUEST}));
  signatures.push_back(std::move(signature));
  return static_cast<unsigned>(sites.size() - 1);
}

void Plan::add_tracepoint(Program program, std::string name, std::optional<unsigned> cookie) {
  attachments.push_back({.program = program, .name = std::move(name), .cookie = cookie});
}

void Plan::add_notice(const std::string& text) {
  if (std::ranges::count(notices, text) == 0) notices.push_back(text);
}

bool Plan::has_site(site_kind kind) const {
  return std::ranges::find(sites, kind, &site::kind) != sites.end();
}

bool Plan::calls_can_nest() const {
  return has_site(SITE_KERNEL) || has_site(SITE_USER) || has_site(SITE_SPAN);
}

bool Plan::has_slots_of_processes() const {
  return has(GOROUTINES) || std::ranges::any_of(points, [](const point& each) {
           return (each.flags & POINT_ID_OF_PROCESS) != 0;
         });
}

bool Plan::has_uprobes() const {
  return std::ranges::any_of(attachments, [](const auto& each) { return each.file != nullptr; });
}

bool Plan::uses(Backend backend) const {
  return std::ranges::count(attachments, backend, &Attachment::backend) > 0;
}

bool Plan::uses(Program program) const {
  return std::ranges::count(attachments, program, &Attachment::program) > 0;
}

Plan make_plan(const Request& request, Facts& facts, const Refusals& refusals) {
  Plan plan;
  const Planning planning{request, facts, refusals, plan};
  for (const auto step :
       {plan_syscalls, plan_kernel_functions, plan_user_functions, plan_spans, plan_uprobes,
        plan_disk, plan_transfers, plan_runq, plan_faults, plan_values, plan_delays,
        plan_measurements, plan_syscall_tracepoints, plan_doubts, plan_features}) {
    step(planning);
  }
  add_relay(planning, &Programs::on_exit, "sched_process_exit", kTidying);
  plan.add_tracepoint(&Programs::on_free, "sched_process_free");
  if (plan.has_slots_of_processes()) {
    add_relay(planning, &Programs::on_process_exit, "sched_process_exit", kTidying);
    add_relay(planning, &Programs::on_process_exec, "sched_process_exec", kTidying);
  }
  plan.signatures.clear();
  plan.go_runtimes.clear();
  return plan;
}

}  // namespace readlat::trace
