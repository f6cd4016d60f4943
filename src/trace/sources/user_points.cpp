// USDT probes, and the entries and returns of user functions, as the points of spans.
#include <fmt/core.h>

#include "trace/sources/points.h"
#include "trace/sources/uprobes.h"

namespace readlat::trace {
namespace {

/// With no frame from the entry, a probe cannot tell the function's return from another's.
void require_own_returns(const std::string& name, const userfunc::Body& body) {
  const auto is_own = [](const userfunc::ReturnPoint& point) {
    return point.kind == userfunc::ReturnPoint::Kind::kReturn && !point.shared;
  };
  if (body.trampoline || (!body.returns.empty() && std::ranges::all_of(body.returns, is_own)))
    return;
  if (body.returns.empty())
    throw Error(name + " never returns", "Choose another point for the span.");
  throw Error(fmt::format("the return of {} cannot be a point: it ends by jumping to other code, "
                          "and the kernel's return probe is not known to be safe for it",
                          name),
              body.go ? "Use the function that it jumps to."
                      : "If no exception, cancellation or stack switch can pass through it, use "
                        "--returns trampoline.");
}

Place place_in(const userfunc::Function& function, const userfunc::Body& body, bool returns,
               const Planning& planning) {
  const uint64_t entry = body.go && !returns ? body.past_restarts : body.entry;
  Place place{.backend = "uprobe",
              .file = body.file,
              .identity = std::to_string(entry) + (returns ? " return" : ""),
              .origin = {SITE_USER, function.name, static_cast<int>(body.pushed), !returns}};
  place.signature = [name = function.name, body, returns](Facts& facts, bool needed) {
    return at_edge(facts.user_signature(name, body, needed), returns, result_word());
  };
  if (body.go) place.entry.flags = POINT_IN_GOROUTINE;
  place.attach = [planning, body, returns, entry](unsigned cookie, unsigned target) {
    Plan& plan = planning.plan;
    const auto add = [&](uint64_t offset) -> Attachment& {
      return add_uprobe(plan, &Programs::on_user_point, body.file, offset, cookie, target);
    };
    if (body.go) plan.features |= FEATURE(GOROUTINES);
    if ((plan.points.at(cookie).flags & POINT_IN_GOROUTINE) != 0)
      add_go_runtime(planning, body, true);
    if (!returns) {
      add(entry);
      return 0U;
    }
    for (const auto& point : body.returns) add(point.offset);
    if (body.trampoline) add(entry).edge = kernel::Edge::kReturn;
    plan.targets.at(target).unsafe_elsewhere |= body.unsafe_elsewhere;
    return 0U;
  };
  return place;
}

}  // namespace

std::vector<Place> user_function_places(const Point& point, const Planning& planning) {
  Request request = planning.request;
  if (!point.returns) request.returns = userfunc::Returns::kNone;
  const auto found =
      planning.facts.user_functions(request, point.name, probes_everywhere(planning));
  for (const auto& text : found.notices) planning.plan.add_notice(text);
  std::vector<Place> places;
  for (const auto& function : found.functions) {
    for (const auto& body : function.bodies) {
      if (point.returns) require_own_returns(function.name, body);
      places.push_back(place_in(function, body, point.returns, planning));
    }
  }
  return places;
}

std::vector<Place> usdt_places(const Point& point, const Planning& planning) {
  probes_everywhere(planning);
  Plan& plan = planning.plan;
  std::vector<std::string> notices;
  std::vector<Place> places;
  for (const auto& site : planning.facts.usdt_sites(planning.request, point.name, notices)) {
    places.push_back(
        {.backend = "uprobe",
         .file = site.file,
         .identity = std::to_string(site.note.offset),
         .signature = [site](Facts& facts, bool) { return facts.usdt_signature(site); },
         .origin = {SITE_USER, point.title, Origin::kNotAtEntry},
         .attach =
             [&plan, site](unsigned cookie, unsigned target) {
               add_uprobe(plan, &Programs::on_user_point, site.file, site.note.offset, cookie,
                          target)
                   .semaphore = site.note.semaphore_offset;
               return 0U;
             }});
  }
  for (const auto& text : notices) plan.add_notice(text);
  return places;
}

}  // namespace readlat::trace
