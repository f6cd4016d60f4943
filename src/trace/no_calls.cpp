#include "trace/no_calls.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/strings.h"

namespace readlat::trace {
namespace {

uint64_t module_inode(const std::string& module) {
  struct stat status{};
  return stat(("/sys/module/" + module).c_str(), &status) == 0 ? status.st_ino : 0;
}

std::string reason_for_syscall(const std::string& name, const EndedRun& run) {
  if (is_served_by_vdso(name))
    return "C libraries get its answer from the vDSO, without entering the kernel";
  auto others = calls_used_instead(name);
  std::erase_if(others, [&](const std::string& other) {
    return std::ranges::count(run.total.targets, other, &model::Target::name) > 0;
  });
  if (others.empty()) return "";
  return fmt::format("a program or its C library may call {} instead. Try --syscall {}",
                     join_words(others, "or"), join(others, ","));
}

/// What holds for this target alone.
std::string own_reason(unsigned target, const EndedRun& run) {
  const auto& planned = run.plan.targets.at(target);
  const auto place = std::ranges::find(run.plan.sites, target, &site::target);
  if (place == run.plan.sites.end()) return "";
  if (place->kind == SITE_SYSCALL) return reason_for_syscall(planned.label.name, run);
  if (planned.label.name == "disk" && run.request.tasks.by_id()) {
    return "a read from the page cache makes no request, and a buffered write is submitted later, "
           "by a kernel thread. --reads and --writes time those";
  }
  // What was known at the start explains nothing if the probes were lost later.
  return run.total.first_threads_ended > 0 ? "" : planned.no_calls_reason;
}

/// What holds for a run in which nothing at all was counted.
std::string shared_reason(const EndedRun& run) {
  const TaskFilter& tasks = run.request.tasks;
  if (run.total.first_threads_ended > 0) return "the probes may have gone with the first thread";
  if (run.left_descendants_out)
    return "-p leaves out descendants, which may be doing the work. Add --children";
  std::vector<std::string> filters;
  if (!tasks.comms.empty()) filters.emplace_back("--comm");
  if (!tasks.not_comms.empty()) filters.emplace_back("--not-comm");
  if (!tasks.cgroups.empty()) filters.emplace_back("--cgroup");
  if (tasks.containers) filters.emplace_back("--container");
  if (!tasks.cpus.empty()) filters.emplace_back("-C");
  if (!run.request.files.empty()) filters.emplace_back("the filter on files");
  if (run.total.ledger.dropped.calls > 0) filters.emplace_back("--where");
  if (!run.request.devices.empty()) filters.emplace_back("--device");
  if (filters.empty()) return "";
  return join_words(filters, "or") + " may have left them all out" +
         (tasks.comms.empty() ? "" : "; --by comm in its place shows the threads' names");
}

}  // namespace

std::vector<std::string> explain_no_calls(const EndedRun& run) {
  const auto& ledger = run.total.ledger;
  std::map<std::string, std::vector<std::string>> by_reason;
  for (unsigned target = 0; target < run.plan.targets.size(); ++target) {
    const auto& planned = run.plan.targets[target];
    // Nobody expects calls of all that a pattern or --reads stands for.
    if (planned.in_family && ledger.entered > 0) continue;
    if (!run.total.total(&planned.label).empty()) continue;
    if (ledger.dropped.calls > 0 || ledger.dropped.undecided > 0) continue;
    // Its calls may be among those that are running or lost.
    if (run.plan.targets.size() == 1 && ledger.entered > 0) continue;
    const bool one_of_many = planned.in_family && planned.label.backend != "uprobe";
    if (const auto reason = one_of_many ? "" : own_reason(target, run); !reason.empty())
      by_reason[reason].push_back(planned.label.name);
  }
  std::vector<std::string> notices;
  notices.reserve(by_reason.size() + 1);
  if (const auto reason = ledger.entered == 0 ? shared_reason(run) : ""; !reason.empty())
    notices.push_back(fmt::format("no call was counted: {}.", reason));
  for (const auto& [reason, names] : by_reason)
    notices.push_back(fmt::format("{} had no calls: {}.", name_some(names), reason));
  return notices;
}

ModuleWatch::ModuleWatch(const Plan& plan) {
  for (const auto& probe : plan.attachments) {
    if (probe.module.empty()) continue;
    Module& module = modules_[probe.module];
    if (module.targets.empty()) module.inode = module_inode(probe.module);
    const auto& name = plan.targets.at(*probe.target).label.name;
    if (std::ranges::count(module.targets, name) == 0) module.targets.push_back(name);
  }
}

std::vector<std::string> ModuleWatch::take_notices() {
  std::vector<std::string> notices;
  std::erase_if(modules_, [&](const auto& entry) {
    const auto& [name, module] = entry;
    if (module_inode(name) == module.inode) return false;
    notices.push_back(
        fmt::format("module {} was unloaded during the run, so no later call of {} was seen. Start "
                    "readlat again once it is loaded.",
                    name, name_some(module.targets)));
    return true;
  });
  return notices;
}

}  // namespace readlat::trace
