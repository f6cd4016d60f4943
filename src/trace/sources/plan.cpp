#include "trace/sources/plan.h"

#include <fmt/core.h>

#include "base/file.h"
#include "base/paranoia.h"
#include "base/strings.h"
#include "base/units.h"
#include "trace/spec/target_names.h"

namespace readlat::trace {
namespace {

/// Not an error, since the file system's module may yet be loaded.
void note_unknown_file_systems(const Request& request, Plan& plan) {
  if (request.files.systems.empty()) return;
  const auto known = try_read_file("/proc/filesystems");
  for (const auto& type : request.files.systems) {
    if (!known || known->find('\t' + type + '\n') != std::string::npos) continue;
    plan.notices.push_back(fmt::format(
        "--fs: the kernel has no file system '{}' now; /proc/filesystems lists them", type));
  }
}

/// A key or a filter that no target can answer would give one empty row, or none.
void check_file_options(const Request& request, Plan& plan) {
  std::vector<std::string> fileless;
  for (const site& place : plan.sites) {
    const auto& target = plan.targets.at(place.target);
    const bool is_listed = std::ranges::count(fileless, target.label.name) > 0;
    if (place.io.file_source == FILE_NONE && !target.in_family && !is_listed)
      fileless.push_back(target.label.name);
  }
  const auto none_has = [&](auto source) {
    return std::ranges::all_of(plan.sites,
                               [source](const site& place) { return place.io.*source == 0; });
  };
  const auto& name = plan.targets.front().label.name;
  if ((request.keyed_by_file() || !request.files.empty()) && none_has(&io_arguments::file_source)) {
    throw usage_error(
        name + " has no file to go by",
        "Files are known for kernel functions that take a struct file or a kiocb, and "
        "for system calls that take a descriptor.");
  }
  if (request.keyed_by(Key::kSize) && none_has(&io_arguments::size_source)) {
    throw usage_error(name + " has no size to go by",
                      "Sizes are known for reads, writes and --disk.");
  }
  if (!request.files.empty() && !fileless.empty()) {
    plan.notices.push_back("the filter on files leaves out what has none: " + name_some(fileless));
  }
}

void hook_syscalls(Machine& machine, Plan& plan) {
  if (machine.preempts_syscall_programs()) {
    const auto exit = kernel::tracepoint_id("raw_syscalls/sys_exit");
    const auto enter = kernel::tracepoint_id("raw_syscalls/sys_enter");
    if (exit && enter && kernel::has_own_btf() && !perf_events_closed()) {
      plan.hooks.push_back({.program = "on_perf_exit", .tracepoint = "sys_exit", .perf_id = exit});
      plan.hooks.push_back(
          {.program = "on_perf_enter", .tracepoint = "sys_enter", .perf_id = enter});
      return;
    }
  }
  plan.hooks.insert(plan.hooks.end(), {{"on_sys_exit", "sys_exit"}, {"on_sys_enter", "sys_enter"}});
}

}  // namespace

unsigned Plan::add_target(model::Target label, bool in_family) {
  if (targets.size() == Limits::kMaxTargets) {
    throw usage_error(
        "there are more targets than the limit of " + format_count(Limits::kMaxTargets),
        "Trace them in several runs.");
  }
  targets.push_back({std::move(label), in_family});
  return static_cast<unsigned>(targets.size() - 1);
}

unsigned Plan::add_site(const site& place) {
  // The last number stands for "no site" in the programs.
  if (sites.size() == MAX_SITES - 1) {
    throw usage_error(
        "the targets have more copies than the limit of " + format_count(MAX_SITES - 1),
        "Trace them in several runs.");
  }
  sites.push_back(place);
  return static_cast<unsigned>(sites.size() - 1);
}

bool Plan::has_site(site_kind kind) const {
  return std::ranges::find(sites, kind, &site::kind) != sites.end();
}

Plan make_plan(const Request& written, Machine& machine) {
  Plan plan;
  const Request request = with_names_sorted(written, plan.notices);
  plan_syscalls(request, plan);
  plan_kernel_functions(request, machine, plan);
  plan_user_functions(request, machine, plan);
  plan_tracepoints(request, machine, plan);
  plan_transfers(request, machine, plan);
  check_file_options(request, plan);
  note_unknown_file_systems(request, plan);
  remark_on_idle_options(request, plan);
  plan.typed_registers = kernel::has_own_btf() && kernel::has_helper(BPF_FUNC_task_pt_regs);
  if (request.explain) plan_explain(machine, plan);
  if (request.explain && !plan.typed_registers)
    plan.hooks.push_back(
        {.program = "find_user_registers", .tracepoint = "sys_enter", .once = true});

  plan.hooks.insert(plan.hooks.end(),
                    {{"on_exit", "sched_process_exit"}, {"on_free", "sched_process_free"}});
  if (!plan.syscalls.empty()) hook_syscalls(machine, plan);
  const bool in_interrupts = plan.has_site(SITE_KERNEL) || plan.has_site(SITE_SPAN) || request.disk;
  if (in_interrupts || request.explain) {
    plan.preempt_count = machine.preempt_count();
    if (in_interrupts && plan.preempt_count.source == PREEMPT_UNKNOWN) {
      plan.notices.emplace_back(
          "this kernel hides its preempt count, so a call made by an interrupt is billed to the "
          "task that it interrupted");
    }
  }
  return plan;
}

std::string name_some(const std::vector<std::string>& names) {
  constexpr size_t kMax = 8;
  if (names.size() <= kMax) return join_words(names);
  return fmt::format("{} and {} more", join({names.begin(), names.begin() + kMax}, ", "),
                     names.size() - kMax);
}

}  // namespace readlat::trace
