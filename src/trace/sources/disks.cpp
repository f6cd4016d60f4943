// --disk: block requests, from issue to completion. --queued adds their time before that.
//
// The time in the queue includes the submitter's batching of requests, and a write's wait for the
// cache flush before it. It enters the ledger only when it ends, so a request that is still queued
// is not among the running calls. The target disk_queue has no result and no bytes, so a run that
// has it cannot use `ret`.
//
// A cache flush has no call in disk_queue. Neither has a request whose creation was not seen: one
// made before the run, a command passed straight to the driver, or dm-multipath's copy of a
// request. Without a filter on tasks, those count as unmatched returns.
#include "trace/sources/steps.h"

namespace readlat::trace {

void plan_disk(const Planning& planning) {
  const auto& [request, facts, refusals, plan] = planning;
  if (!request.disk) return;
  const auto issue = facts.tracepoint("block_rq_issue");
  const auto submit = facts.tracepoint("block_getrq");
  if (!issue || !submit) {
    throw Error("this kernel has no tracepoints in the block layer, which --disk takes",
                "Use a kernel built with CONFIG_BLOCK=y and CONFIG_TRACEPOINTS=y.");
  }
  plan.bio_argument = submit->parameters.at(0).points_to == "bio" ? 0 : 1;
  plan.request_argument = issue->parameters.at(0).points_to == "request" ? 0 : 1;
  plan.features |= FEATURE(DISKS) | FEATURE(FILE_IO) | FEATURE(BYTES);
  plan.sees_interrupts = true;
  const unsigned site =
      plan.add_site({.flags = SITE_RETURNS_BYTES | SITE_MAY_MISS_RETURN,
                     .target = plan.add_target({{.name = "disk", .backend = "tracepoint"}}),
                     .kind = SITE_REQUEST,
                     .result_size = 8,
                     .io = {.size_source = SIZE_VALUE}},
                    [](Facts& machine, bool) {
                      auto signature = machine.tracepoint_signature("block_rq_issue");
                      signature.result = {.type = resolve_type({"long"}, {})};
                      return signature;
                    });
  // The programs count on this being the next site.
  if (request.queued) {
    plan.add_site(
        {.target = plan.add_target({{.name = "disk_queue", .backend = "tracepoint"}}),
         .kind = SITE_REQUEST,
         .io = {.size_source = SIZE_VALUE}},
        [](Facts& machine, bool) { return machine.tracepoint_signature("block_rq_issue"); });
  }
  // Each completion wakes a thread that preempts another, so many are preempted at once.
  const Relay relay{.cookie = site, .copies = 2 * RELAY_COPIES};
  add_relay(planning, &Programs::on_disk_submit, "block_getrq", relay);
  add_relay(planning, &Programs::on_disk_complete, "block_rq_complete", relay);
  add_relay(planning, &Programs::on_disk_issue, "block_rq_issue", relay);
}

}  // namespace readlat::trace
