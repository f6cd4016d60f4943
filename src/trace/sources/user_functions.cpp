// --func FILE:SYMBOL: the uprobes of user functions.
#include "trace/sources/uprobes.h"

namespace readlat::trace {
namespace {

struct UserSite {
  unsigned site;
  userfunc::Body body;
};
using UserSites = std::vector<UserSite>;

/// Without uprobe.multi, each probe takes tens of milliseconds to remove.
void spare_many_callers(userfunc::Body& body) {
  constexpr ptrdiff_t kMaxCallers = 128;
  const auto is_in_caller = [](const userfunc::ReturnPoint& point) {
    return point.kind == userfunc::ReturnPoint::Kind::kAfterCall;
  };
  if (std::ranges::count_if(body.returns, is_in_caller) > kMaxCallers) {
    std::erase_if(body.returns, is_in_caller);
  }
}

unsigned ending_flags(const userfunc::Body& body, const userfunc::ReturnPoint& point) {
  using Kind = userfunc::ReturnPoint::Kind;
  if (point.kind == Kind::kPass) return RETURN_PASSES;
  if (point.kind == Kind::kAfterCall) return RETURN_AFTER_CALL | RETURN_SHARED;
  if (point.kind == Kind::kReturn && !point.shared) return 0;
  const bool watched =
      std::ranges::count(body.returns, Kind::kAfterCall, &userfunc::ReturnPoint::kind) > 0;
  return (point.kind == Kind::kReturn ? RETURN_SHARED : RETURN_JUMPS_AWAY) |
         (watched ? RETURN_MAY_COME_BACK : 0);
}

unsigned return_flags(const userfunc::Body& body, const userfunc::ReturnPoint& point) {
  return ending_flags(body, point) | (point.arrives ? RETURN_ARRIVES : 0) |
         (point.hands_over ? RETURN_HANDS_OVER : 0);
}

void add_user_function(const userfunc::Function& function, bool in_family, const Planning& planning,
                       UserSites& sites) {
  Plan& plan = planning.plan;
  const auto has_name = [&](const PlannedTarget& target) {
    return target.label.name == function.name;
  };
  if (std::ranges::any_of(plan.targets, has_name)) return;
  const __u16 target = plan.add_target({{.name = function.name, .backend = "uprobe"},
                                        in_family,
                                        in_family,
                                        function.no_calls_reason});
  for (const auto& body : function.bodies) {
    const __u32 flags = SITE_MAY_UNWIND | (body.trampoline ? 0 : SITE_OWN_RETURNS);
    const auto signature = [name = function.name, body](Facts& facts, bool needed) {
      return facts.user_signature(name, body, needed);
    };
    const unsigned site =
        plan.add_site({.flags = flags, .target = target, .kind = SITE_USER}, signature,
                      Origin{SITE_USER, function.name, static_cast<int>(body.pushed)});
    plan.targets.back().unsafe_elsewhere |= body.unsafe_elsewhere;
    if (body.go) {
      add_go_function(planning, body, site);
    } else {
      sites.push_back({site, body});
    }
  }
}

void add_uprobes(bool has_sessions, const UserSites& sites, Plan& plan) {
  using kernel::Edge;
  const auto add = [&](const UserSite& each, Program program, Edge edge, uint64_t offset,
                       unsigned flags) {
    add_uprobe(plan, program, each.body.file, offset, each.site | flags,
               plan.sites.at(each.site).target)
        .edge = edge;
  };
  // The entries come last. The newest probe at a place runs first, and where one function ends at
  // another's entry, that entry has to.
  for (const auto& each : sites) {
    for (const auto& point : each.body.returns)
      add(each, &Programs::on_uretprobe, Edge::kEntry, point.offset,
          return_flags(each.body, point));
  }
  for (const auto& each : sites) {
    if (each.body.trampoline && !has_sessions)
      add(each, &Programs::on_uretprobe, Edge::kReturn, each.body.entry, 0);
  }
  for (const auto& each : sites) {
    if (each.body.trampoline && has_sessions) {
      add(each, &Programs::on_uprobe_session, Edge::kSession, each.body.entry, 0);
    } else {
      add(each, &Programs::on_uprobe, Edge::kEntry, each.body.entry,
          each.body.pushed << COOKIE_NUMBER_SHIFT);
    }
  }
}

}  // namespace

void plan_user_functions(const Planning& planning) {
  const auto& [request, facts, refusals, plan] = planning;
  if (std::ranges::none_of(request.functions, userfunc::is_user_spec)) return;
  const bool everywhere = probes_everywhere(planning);
  UserSites sites;
  for (const auto& spec : request.functions) {
    if (!userfunc::is_user_spec(spec)) continue;
    const auto found = facts.user_functions(request, spec, everywhere);
    for (const auto& function : found.functions)
      add_user_function(function, found.functions.size() > 1, planning, sites);
    if (found.several_stacks) plan.features |= FEATURE(SEVERAL_STACKS);
    plan.notices.insert(plan.notices.end(), found.notices.begin(), found.notices.end());
  }
  constexpr unsigned kMaxTrampolines = 64;  // MAX_URETPROBE_DEPTH
  if (request.max_depth() > kMaxTrampolines &&
      std::ranges::any_of(sites, [](const UserSite& each) { return each.body.trampoline; })) {
    plan.notices.emplace_back(
        "the kernel's return probe nests 64 deep, and deeper calls count as never returned. "
        "--returns instructions has no such limit.");
  }
  const bool multi = facts.has(Capability::kUprobeMulti);
  if (!multi) {
    for (auto& each : sites) spare_many_callers(each.body);
  }
  add_uprobes(multi && facts.has(Capability::kUprobeSession), sites, plan);
}

}  // namespace readlat::trace
