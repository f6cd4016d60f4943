// Decides which features a run has, apart from those that its targets have added.
#include "kernel/selection.h"
#include "trace/sources/steps.h"

namespace readlat::trace {
namespace {

/// A program with only one cookie has it patched in, which costs less than asking the kernel.
bool wants_attach_cookies(const Plan& plan) {
  std::vector<const Attachment*> firsts;
  for (const auto& attachment : plan.attachments) {
    const auto& backend = traits_of(attachment.backend);
    if (!backend.takes_cookies) continue;
    const auto first = std::ranges::find(firsts, attachment.program, &Attachment::program);
    if (first == firsts.end()) {
      firsts.push_back(&attachment);
    } else if ((*first)->cookie != attachment.cookie) {
      return true;
    }
  }
  return false;
}

void find_preempt_count(Facts& facts, Plan& plan) {
  if (!plan.sees_interrupts && !plan.follows_waits()) return;
  plan.preempt_count = facts.preempt_count();
  const unsigned source = plan.preempt_count.source;
  if (source != PREEMPT_BY_TYPE && source != PREEMPT_IN_TASK)
    plan.features |= FEATURE(UNTYPED_PREEMPT_COUNT);
  if (plan.sees_interrupts && source == PREEMPT_UNKNOWN) {
    plan.notices.emplace_back(
        "this kernel hides its preempt count, so a call made by an interrupt is billed to the "
        "task that it interrupted");
  }
}

}  // namespace

void plan_features(const Planning& planning) {
  const auto& [request, facts, refusals, plan] = planning;
  const auto add_if = [&planning](bool wanted, Features features) {
    if (wanted) planning.plan.features |= features;
  };
  const TaskFilter& tasks = request.tasks;
  plan.features |=
      request.key_features() | kernel::filter_features(tasks, facts.has(Capability::kTypedTask));
  add_if(tasks.by_id() && facts.has(Capability::kInitialPidNamespace), FEATURE(ID_FILTER));
  add_if(plan.sites.size() > 1, FEATURE(SEVERAL_SITES));
  add_if(!request.files.empty(), FEATURE(FILE_FILTER) | FEATURE(FILES));
  add_if(!request.files.globs.empty(), FEATURE(PATHS));
  add_if(!request.files.types.empty(), FEATURE(FILE_TYPES));

  add_if(request.slower_than.has_value(), FEATURE(SLOW_CALLS));
  add_if(request.slowest > 0, FEATURE(SLOWEST));
  add_if(request.wants_calls(), FEATURE(BY_COMM) | FEATURE(BY_PID) | FEATURE(BY_TID));
  // The sampler needs only a call's thread and times.
  if (request.wants_calls() && !request.only_sampled) {
    plan.features |= FEATURE(FILES) | FEATURE(PATHS) | FEATURE(FILE_TYPES) | FEATURE(SIZES);
    add_if(plan.has(SLOW_CALLS) || plan.has(SLOWEST), FEATURE(OFFSETS));
  }
  add_if(plan.has(FILES) || plan.has(SIZES), FEATURE(FILE_IO));
  add_if(plan.has(FILE_IO) || plan.has(BYTES), FEATURE(RESULTS));

  // Self time needs frames that are a true stack.
  add_if(plan.targets.size() > 1 && plan.calls_can_nest() && !plan.has(SEVERAL_STACKS) &&
             !plan.has(SPANS) && !request.reads && !request.writes,
         FEATURE(SELF_TIME));
  add_if(wants_attach_cookies(plan) && facts.has(Capability::kAttachCookies),
         FEATURE(ATTACH_COOKIES));
  add_if(!facts.has(Capability::kTaskRegisters), FEATURE(UNTYPED_REGISTERS));
  add_if(plan.has(FILES) && !facts.has(Capability::kCasts), FEATURE(UNTYPED_POINTERS));
  find_preempt_count(facts, plan);
  plan.lazy_maps = (plan.features & TEXT_FEATURES) != 0 && facts.has(Capability::kLazyMaps);
}

}  // namespace readlat::trace
