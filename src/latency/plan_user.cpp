#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "base/file.h"
#include "base/strings.h"
#include "kernel/probes.h"
#include "latency/plan.h"
#include "symbols/mapping.h"

namespace readlat::latency {
namespace {

pid_t process_of(pid_t tid) {
  const auto status = read_file(fmt::format("/proc/{}/status", tid));
  constexpr std::string_view kField = "Tgid:";
  for (const auto line : split(status, '\n')) {
    if (!line.starts_with(kField)) continue;
    return static_cast<pid_t>(to_unsigned(trim(line.substr(kField.size()))).value_or(tid));
  }
  return tid;
}

/// The inodes of the code that processes run now. Devices are left out: overlayfs and btrfs report
/// one to stat and another in the maps.
std::set<uint64_t> inodes_in_use() {
  std::set<uint64_t> inodes;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto pid = to_unsigned(entry.path().filename().native());
    if (!pid) continue;
    for (const auto& mapping : symbols::read_mappings(static_cast<pid_t>(*pid)))
      inodes.insert(mapping.inode);
  }
  return inodes;
}

/// A uprobe slows down every process in which it is set, and the kernel can set one only in a
/// given process or in all. So a file that others use is probed in the command's process alone.
void choose_processes(const Request& request, Plan& plan) {
  if (!request.whom.follows_command() || request.everywhere) return;
  const auto in_use = inodes_in_use();
  for (auto& probe : plan.user)
    probe.in_command_only = probe.body.unsafe_elsewhere || in_use.contains(probe.body.file->inode);
  if (std::ranges::any_of(plan.user, &UserProbe::in_command_only)) {
    plan.hooks.push_back({"on_birth", "task_newtask"});
  }
}

void add_user_function(const userfunc::Function& function, bool in_family, Plan& plan) {
  const auto has_name = [&](const PlannedTarget& target) {
    return target.label.name == function.name;
  };
  if (std::ranges::any_of(plan.targets, has_name)) return;
  const auto target =
      static_cast<__u16>(plan.add_target({.name = function.name, .backend = "uprobe"}, in_family));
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
  std::set<pid_t> pids(request.whom.pids.begin(), request.whom.pids.end());
  for (const pid_t tid : request.whom.tids) pids.insert(process_of(tid));
  plan.user_pids.assign(pids.begin(), pids.end());

  for (const auto& spec : request.functions) {
    if (!userfunc::is_user_spec(spec)) continue;
    const bool for_command = request.whom.follows_command();
    auto found = userfunc::resolve(
        {.spec = spec,
         .regex = request.regex,
         .pids = plan.user_pids,
         .command = for_command ? request.whom.command : std::vector<std::string>{},
         .returns = request.returns,
         .most = Limits::kMostTargets,
         .everywhere = request.everywhere});
    for (const auto& function : found.functions)
      add_user_function(function, found.functions.size() > 1, plan);
    plan.several_stacks = plan.several_stacks || found.several_stacks;
    plan.notices.insert(plan.notices.end(), found.notices.begin(), found.notices.end());
  }
  constexpr unsigned kMostTrampolines = 64;  // MAX_URETPROBE_DEPTH
  if (request.max_depth() > kMostTrampolines &&
      std::ranges::any_of(plan.user,
                          [](const UserProbe& probe) { return probe.body.trampoline; })) {
    plan.notices.emplace_back(
        "the kernel's return probe nests 64 deep, and deeper calls count as never returned. "
        "--returns instructions has no such limit.");
  }
  plan.hooks.push_back({"on_exec", "sched_process_exec"});
  plan.uprobe_multi = machine.has_uprobe_multi();
  choose_processes(request, plan);
}

}  // namespace readlat::latency
