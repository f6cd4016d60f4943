#include <fmt/core.h>

#include <set>

#include "base/process.h"
#include "kernel/probes.h"
#include "symbols/mapping.h"
#include "trace/sources/plan.h"
#include "trace/spec/target_names.h"

namespace readlat::trace {
namespace {

/// The inodes of the code that processes run now. Devices are left out: overlayfs and btrfs report
/// one to stat and another in the maps.
std::set<uint64_t> inodes_in_use() {
  std::set<uint64_t> inodes;
  for (const pid_t pid : list_processes()) {
    for (const auto& mapping : symbols::read_mappings(pid)) inodes.insert(mapping.inode);
  }
  return inodes;
}

/// A uprobe slows down every process in which it is set, and the kernel can set one only in a
/// given process or in all. This says why -p or -t needs all, if it does.
std::optional<std::string> why_everywhere(const TaskFilter& tasks, const std::set<pid_t>& pids) {
  if (tasks.follows_children()) return "the kernel cannot hand a probe down to a child";
  // The kernel knows a process by its first thread here.
  const auto headless =
      std::ranges::find_if(pids, [](pid_t pid) { return live_thread(pid) != pid; });
  if (headless == pids.end()) return std::nullopt;
  return fmt::format("the first thread of process {} has ended", *headless);
}

/// A file that others use is probed in the command's process alone.
void confine_to_command(Plan& plan) {
  const auto in_use = inodes_in_use();
  for (auto& probe : plan.user)
    probe.in_command_only = probe.body.unsafe_elsewhere || in_use.contains(probe.body.file->inode);
}

void confine_to_processes(const std::set<pid_t>& chosen, Plan& plan) {
  for (auto& probe : plan.user) {
    probe.pids = probe.body.file->pids;
    if (probe.pids.empty()) probe.pids.assign(chosen.begin(), chosen.end());
  }
}

void choose_processes(const Request& request, const std::set<pid_t>& chosen,
                      const std::optional<std::string>& everywhere_because, Plan& plan) {
  if (everywhere_because) {
    std::set<std::string> files;
    for (const auto& probe : plan.user) files.insert(probe.body.file->path);
    plan.notices.push_back(fmt::format(
        "probing {} in every process that maps it, since {}. The calls of other processes are "
        "slowed too, but not counted.",
        name_some({files.begin(), files.end()}), *everywhere_because));
  } else if (!chosen.empty()) {
    confine_to_processes(chosen, plan);
  } else if (request.tasks.follows_command() && !request.everywhere) {
    confine_to_command(plan);
  }
  if (std::ranges::any_of(plan.user, &UserProbe::is_confined))
    plan.hooks.push_back({"on_first_thread_exit", "sched_process_exit"});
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

void add_user_function(const userfunc::Function& function, bool in_family, Plan& plan) {
  const auto has_name = [&](const PlannedTarget& target) {
    return target.label.name == function.name;
  };
  if (std::ranges::any_of(plan.targets, has_name)) return;
  const auto target =
      static_cast<__u16>(plan.add_target({.name = function.name, .backend = "uprobe"}, in_family));
  plan.targets.back().no_calls_reason = function.no_calls_reason;
  for (const auto& body : function.bodies) {
    const auto flags =
        static_cast<__u8>(SITE_MAY_UNWIND | (body.trampoline ? 0 : SITE_OWN_RETURNS));
    plan.user.push_back(
        {plan.add_site({.target = target, .kind = SITE_USER, .flags = flags}), body});
  }
}

}  // namespace

void plan_user_functions(const Request& request, Machine& machine, Plan& plan) {
  if (std::ranges::none_of(request.functions, userfunc::is_user_spec)) return;
  if (!kernel::has_uprobes()) {
    throw Error("this kernel has no uprobes, which user functions take",
                "Use a kernel built with CONFIG_UPROBE_EVENTS=y.");
  }
  const auto chosen = chosen_processes(request.tasks);
  const auto everywhere_because = why_everywhere(request.tasks, chosen);

  for (const auto& spec : request.functions) {
    if (!userfunc::is_user_spec(spec)) continue;
    auto query = user_query(request, spec);
    query.everywhere = everywhere_because || (request.everywhere && chosen.empty());
    const auto found = userfunc::resolve(query);
    for (const auto& function : found.functions)
      add_user_function(function, found.functions.size() > 1, plan);
    plan.several_stacks = plan.several_stacks || found.several_stacks;
    plan.notices.insert(plan.notices.end(), found.notices.begin(), found.notices.end());
  }
  constexpr unsigned kMaxTrampolines = 64;  // MAX_URETPROBE_DEPTH
  if (request.max_depth() > kMaxTrampolines &&
      std::ranges::any_of(plan.user,
                          [](const UserProbe& probe) { return probe.body.trampoline; })) {
    plan.notices.emplace_back(
        "the kernel's return probe nests 64 deep, and deeper calls count as never returned. "
        "--returns instructions has no such limit.");
  }
  plan.hooks.push_back({"on_exec", "sched_process_exec"});
  plan.uprobe_multi = machine.has_uprobe_multi();
  if (!plan.uprobe_multi) {
    for (auto& probe : plan.user) spare_many_callers(probe.body);
  }
  plan.private_stacks = machine.types().member_offset("bpf_prog_aux", "priv_stack_ptr").has_value();
  choose_processes(request, chosen, everywhere_because, plan);
}

}  // namespace readlat::trace
