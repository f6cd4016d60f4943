// The backend of the run's uprobes, and the processes in which they are set.
#include "trace/sources/uprobes.h"
#include "base/strings.h"

#include <fmt/core.h>

#include <ranges>
#include <set>

namespace readlat::trace {
namespace {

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

auto uprobes_in(Plan& plan) {
  return plan.attachments |
         std::views::filter([](const Attachment& each) { return each.file != nullptr; });
}

/// A file that others use is probed in the command's process alone.
void confine_to_command(const std::set<uint64_t>& in_use, Plan& plan) {
  for (Attachment& probe : uprobes_in(plan)) {
    if (in_use.contains(probe.file->inode) ||
        (probe.target && plan.targets.at(*probe.target).unsafe_elsewhere))
      probe.pids = {Attachment::kCommand};
  }
}

void confine_to_processes(const std::set<pid_t>& chosen, Plan& plan) {
  for (Attachment& probe : uprobes_in(plan)) {
    probe.pids = probe.file->pids;
    if (probe.pids.empty()) probe.pids.assign(chosen.begin(), chosen.end());
  }
}

/// The kernel keeps one semaphore for each instruction, and refuses a probe that names another.
void share_semaphores(Plan& plan) {
  for (const Attachment& usdt : uprobes_in(plan)) {
    if (usdt.semaphore == 0) continue;
    for (Attachment& probe : uprobes_in(plan)) {
      if (probe.address == usdt.address && is_same_file(*probe.file, *usdt.file))
        probe.semaphore = usdt.semaphore;
    }
  }
}

std::string everywhere_notice(Plan& plan, const std::string& reason) {
  std::set<std::string> files;
  for (const Attachment& probe : uprobes_in(plan)) files.insert(probe.file->path);
  return fmt::format(
      "probing {} in every process that maps it, since {}. The calls of other processes are "
      "slowed too, but not counted.",
      name_some({files.begin(), files.end()}), reason);
}

}  // namespace

bool probes_everywhere(const Planning& planning) {
  const auto& [request, facts, refusals, plan] = planning;
  if (!facts.has(Capability::kUprobes)) {
    throw Error("this kernel has no uprobes, which user functions and USDT probes take",
                "Use a kernel built with CONFIG_UPROBE_EVENTS=y.");
  }
  const auto chosen = facts.processes(request.tasks);
  return why_everywhere(request.tasks, chosen, facts) || (request.everywhere && chosen.empty());
}

Attachment& add_uprobe(Plan& plan, Program program,
                       const std::shared_ptr<const userfunc::File>& file, uint64_t offset,
                       unsigned cookie, std::optional<unsigned> target) {
  return plan.attachments.emplace_back(Attachment{.backend = Backend::kUprobe,
                                                  .program = program,
                                                  .name = file->path,
                                                  .cookie = cookie,
                                                  .target = target,
                                                  .address = offset,
                                                  .file = file});
}

void plan_uprobes(const Planning& planning) {
  const auto& [request, facts, refusals, plan] = planning;
  if (!plan.has_uprobes()) return;
  share_semaphores(plan);
  const auto chosen = facts.processes(request.tasks);
  if (const auto because = why_everywhere(request.tasks, chosen, facts)) {
    plan.notices.push_back(everywhere_notice(plan, *because));
  } else if (!chosen.empty()) {
    confine_to_processes(chosen, plan);
  } else if (request.tasks.follows_command() && !request.everywhere) {
    confine_to_command(facts.inodes_in_use(), plan);
  }
  bool confined = false;
  for (Attachment& probe : uprobes_in(plan)) {
    if (facts.has(Capability::kUprobeMulti))
      probe.backend =
          probe.edge == kernel::Edge::kSession ? Backend::kUprobeSession : Backend::kUprobeMulti;
    confined |= !probe.pids.empty();
  }
  plan.private_stacks = facts.has(Capability::kPrivateStacks);
  add_relay(planning, &Programs::on_exec, "sched_process_exec", kTidying);
  if (confined) add_relay(planning, &Programs::on_first_thread_exit, "sched_process_exit");
}

}  // namespace readlat::trace
