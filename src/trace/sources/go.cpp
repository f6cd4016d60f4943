// The probes of Go functions, and those in Go's runtime; see probes/go.bpf.h.
#include <fmt/core.h>

#include "trace/sources/uprobes.h"

namespace readlat::trace {
namespace {

go_event event_of(userfunc::GoEvent::Kind kind) {
  using enum userfunc::GoEvent::Kind;
  if (kind == kExit) return GO_EXITS;
  if (kind == kEnd) return GO_ENDS;
  if (kind == kWake) return GO_WAKES;
  if (kind == kRecover) return GO_RECOVERS;
  if (kind == kResume) return GO_RESUMES;
  return kind == kPark ? GO_PARKS : GO_YIELDS;
}

}  // namespace

void add_go_runtime(const Planning& planning, const userfunc::Body& body, bool for_spans) {
  const auto& [request, facts, refusals, plan] = planning;
  if (!plan.go_runtimes.emplace(body.file, for_spans).second) return;
  const auto add = [&](const std::vector<userfunc::GoEvent>& events) {
    for (const auto& [offset, kind] : events) {
      const unsigned cookie = event_of(kind);
      const auto is_same = [&, at = offset](const Attachment& each) {
        return each.program == &Programs::on_go_event && each.address == at &&
               each.cookie == cookie && is_same_file(*each.file, *body.file);
      };
      if (std::ranges::none_of(planning.plan.attachments, is_same))
        add_uprobe(planning.plan, &Programs::on_go_event, body.file, offset, cookie, {});
    }
  };
  add(body.go->unwinding);
  if (for_spans) add(body.go->endings);
  if (!request.explain && !request.delays && request.events.empty()) return;
  if (body.go->switches.empty() && request.delays) {
    throw Error(fmt::format("top cannot tell when the goroutines of {} run: {}", body.file->path,
                            body.go->no_switches_because),
                "Leave out the word top, and add -i 1; the latencies do not depend on it.");
  }
  if (body.go->switches.empty()) {
    throw Error(fmt::format("{} cannot tell when the goroutines of {} run: {}",
                            request.explain ? "--explain" : "-e", body.file->path,
                            body.go->no_switches_because),
                "Leave that option out; the latencies do not depend on it.");
  }
  add(body.go->switches);
}

void add_go_function(const Planning& planning, const userfunc::Body& body, unsigned site) {
  Plan& plan = planning.plan;
  plan.features |= FEATURE(GOROUTINES);
  const auto add = [&](uint64_t offset, go_step step) {
    add_uprobe(plan, &Programs::on_go_function, body.file, offset,
               site | step << COOKIE_NUMBER_SHIFT, plan.sites.at(site).target);
  };
  for (const auto& point : body.returns) add(point.offset, GO_RETURNS);
  for (const uint64_t offset : body.restarts) add(offset, GO_RESTARTS);
  // The newest probe at a place runs first, and a function can be nothing but its return.
  add(body.entry, GO_ENTERS);
  add_go_runtime(planning, body, false);
}

}  // namespace readlat::trace
