// --func FILE:SYMBOL: the uprobes of user functions, and the processes in which they are set.
#include <fmt/core.h>

#include <set>

#include "trace/sources/steps.h"

namespace readlat::trace {
namespace {

struct UserSite {
  unsigned site;
  userfunc::Body body;
  /// As in Attachment.
  std::vector<pid_t> pids;
};
using UserSites = std::vector<UserSite>;

/// A uprobe slows down every process in which it is set, and the kernel can set one only in a
/// given process or in all. This says why -p or -t needs all, if it does.
std::optional<std::string> why_everywhere(const TaskFilter& tasks, const std::set<pid_t>& pids,
                                          Facts& facts) {
  if (tasks.follows_children()) return "the kernel cannot hand a probe down to a child";
  for (const pid_t pid : pids) {
    // The kernel knows a process by its first thread here.
    if (!facts.has_first_thread(pid))
      return fmt::format("the first thread of process {} has ended", pid);
  }
  return std::nullopt;
}

/// A file that others use is probed in the command's process alone.
void confine_to_command(const std::set<uint64_t>& in_use, UserSites& sites) {
  for (auto& [site, body, pids] : sites) {
    if (body.unsafe_elsewhere || in_use.contains(body.file->inode)) pids = {Attachment::kCommand};
  }
}

void confine_to_processes(const std::set<pid_t>& chosen, UserSites& sites) {
  for (auto& [site, body, pids] : sites) {
    pids = body.file->pids;
    if (pids.empty()) pids.assign(chosen.begin(), chosen.end());
  }
}

std::string everywhere_notice(const UserSites& sites, const std::string& reason) {
  std::set<std::string> files;
  for (const auto& each : sites) files.insert(each.body.file->path);
  return fmt::format(
      "probing {} in every process that maps it, since {}. The calls of other processes are "
      "slowed too, but not counted.",
      name_some({files.begin(), files.end()}), reason);
}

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

void add_user_function(const userfunc::Function& function, bool in_family, Plan& plan,
                       UserSites& sites) {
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
    sites.push_back(
        {plan.add_site({.flags = flags, .target = target, .kind = SITE_USER}, signature), body});
  }
}

void add_uprobes(Backend backend, bool has_sessions, const UserSites& sites, Plan& plan) {
  using kernel::Edge;
  const auto add = [&](const UserSite& each, Program program, Edge edge, uint64_t offset,
                       unsigned flags) {
    plan.attachments.push_back(
        {.backend = edge == Edge::kSession ? Backend::kUprobeSession : backend,
         .program = program,
         .name = each.body.file->path,
         .cookie = each.site | flags,
         .target = plan.sites.at(each.site).target,
         .edge = edge,
         .address = offset,
         .file = each.body.file,
         .pids = each.pids});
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
  if (!facts.has(Capability::kUprobes)) {
    throw Error("this kernel has no uprobes, which user functions take",
                "Use a kernel built with CONFIG_UPROBE_EVENTS=y.");
  }
  const auto chosen = facts.processes(request.tasks);
  const auto everywhere_because = why_everywhere(request.tasks, chosen, facts);
  const bool everywhere = everywhere_because || (request.everywhere && chosen.empty());

  UserSites sites;
  for (const auto& spec : request.functions) {
    if (!userfunc::is_user_spec(spec)) continue;
    const auto found = facts.user_functions(request, spec, everywhere);
    for (const auto& function : found.functions)
      add_user_function(function, found.functions.size() > 1, plan, sites);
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
  if (everywhere_because) {
    plan.notices.push_back(everywhere_notice(sites, *everywhere_because));
  } else if (!chosen.empty()) {
    confine_to_processes(chosen, sites);
  } else if (request.tasks.follows_command() && !everywhere) {
    confine_to_command(facts.inodes_in_use(), sites);
  }
  const bool multi = facts.has(Capability::kUprobeMulti);
  if (!multi) {
    for (auto& each : sites) spare_many_callers(each.body);
  }
  add_uprobes(multi ? Backend::kUprobeMulti : Backend::kUprobe,
              multi && facts.has(Capability::kUprobeSession), sites, plan);
  plan.private_stacks = facts.has(Capability::kPrivateStacks);
  add_relay(planning, &Programs::on_exec, "sched_process_exec", kTidying);
  if (std::ranges::any_of(sites, [](const UserSite& each) { return !each.pids.empty(); }))
    add_relay(planning, &Programs::on_first_thread_exit, "sched_process_exit");
}

}  // namespace readlat::trace
