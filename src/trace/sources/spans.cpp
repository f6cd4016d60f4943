#include <fmt/core.h>

#include "base/strings.h"
#include "kernel/probes.h"
#include "trace/sources/plan.h"

namespace readlat::trace {
namespace {

/// One of a module is not in the kernel's BTF, and shows only by trial.
bool is_module_tracepoint(const std::string& name) {
  const auto program = kernel::load_empty(BPF_PROG_TYPE_RAW_TRACEPOINT);
  return program && kernel::attach_raw(program.fd.get(), name.c_str());
}

struct Tracepoint {
  std::string name;
  /// The type that its first argument points to, if it is a pointer.
  std::optional<std::string> subject;
};

Tracepoint find_tracepoint(std::string_view written, Machine& machine) {
  written = trim(written);
  Tracepoint tracepoint{std::string(written.substr(written.find_last_of(":/") + 1))};
  const auto& name = tracepoint.name;
  if (const auto prototype = machine.types().tracepoint(name)) {
    const auto& parameters = prototype->parameters;
    if (!parameters.empty() && parameters[0].is_pointer)
      tracepoint.subject = parameters[0].points_to;
    return tracepoint;
  }
  if (is_module_tracepoint(name)) return tracepoint;
  const auto names = machine.types().tracepoints();
  auto remedy = suggest(name, {names.begin(), names.end()});
  if (name.starts_with("sys_enter_") || name.starts_with("sys_exit_"))
    remedy = "For a system call, use --syscall.";
  if (name.starts_with("contention_")) remedy = "It came with Linux 5.19.";
  throw Error(fmt::format("this kernel has no tracepoint '{}'", name),
              remedy + (remedy.empty() ? "" : " ") + "readlat list tracepoints shows them all.");
}

void plan_span(const std::string& span, Machine& machine, Plan& plan) {
  const auto ends = split(span, ',');
  const auto begin = find_tracepoint(ends.front(), machine);
  const auto end = find_tracepoint(ends.back(), machine);
  const model::Target label{.name = begin.name + "," + end.name, .backend = "tracepoint"};
  if (std::ranges::find(plan.targets, label, &PlannedTarget::label) != plan.targets.end()) return;

  site place{.target = static_cast<__u16>(plan.add_target(label, false)),
             .kind = SITE_SPAN,
             .flags = SITE_MAY_UNWIND};
  if (begin.subject && begin.subject == end.subject) place.flags |= SITE_KEYED_BY_ARGUMENT;
  // A mutex announces its spinning and then its sleep, and ends once.
  if (begin.name == "contention_begin" && end.name == "contention_end")
    place.flags |= SITE_REPEATS_BEGIN;
  const unsigned site = plan.add_site(place);
  // Programs run in the order in which they were attached, which makes A,A the time between two.
  plan.hooks.push_back({"on_span_end", end.name, site});
  plan.hooks.push_back({"on_span_begin", begin.name, site});
}

void plan_disk(Machine& machine, Plan& plan) {
  const auto issue = machine.types().tracepoint("block_rq_issue");
  const auto submit = machine.types().tracepoint("block_getrq");
  if (!issue || !submit) {
    throw Error("this kernel has no tracepoints in the block layer, which --disk takes",
                "Use a kernel built with CONFIG_BLOCK=y and CONFIG_TRACEPOINTS=y.");
  }
  plan.bio_argument = submit->parameters.at(0).points_to == "bio" ? 0 : 1;
  plan.request_argument = issue->parameters.at(0).points_to == "request" ? 0 : 1;
  const auto target =
      static_cast<__u16>(plan.add_target({.name = "disk", .backend = "tracepoint"}, false));
  const unsigned site = plan.add_site({.target = target,
                                       .kind = SITE_REQUEST,
                                       .flags = SITE_RETURNS_BYTES | SITE_MAY_MISS_RETURN,
                                       .result_size = 8,
                                       .io = {.size_source = SIZE_VALUE}});
  plan.hooks.push_back({"on_disk_submit", "block_getrq"});
  plan.hooks.push_back({"on_disk_complete", "block_rq_complete", site});
  plan.hooks.push_back({"on_disk_issue", "block_rq_issue", site});
}

}  // namespace

void plan_tracepoints(const Request& request, Machine& machine, Plan& plan) {
  for (const auto& span : request.spans) plan_span(span, machine, plan);
  if (request.disk) plan_disk(machine, plan);
}

const std::vector<std::string>& interrupt_vectors() {
  static const std::vector<std::string> names{"local_timer",   "reschedule",
                                              "call_function", "call_function_single",
                                              "irq_work",      "x86_platform_ipi"};
  return names;
}

void plan_explain(Machine& machine, Plan& plan) {
  if (std::ranges::all_of(plan.sites,
                          [](const site& place) { return place.kind == SITE_REQUEST; })) {
    throw usage_error("--explain follows threads, and a disk request has none",
                      "Explain the calls that wait for the disk: readlat --reads --explain.");
  }
  auto& hooks = plan.hooks;
  hooks.insert(hooks.end(), {{"on_switch", "sched_switch"},
                             {"on_waking", "sched_waking"},
                             {"on_irq_exit", "irq_handler_exit"},
                             {"on_irq_entry", "irq_handler_entry"},
                             {"on_softirq_exit", "softirq_exit"},
                             {"on_softirq_entry", "softirq_entry"}});
  for (unsigned number = 0; number < interrupt_vectors().size(); ++number) {
    const auto& name = interrupt_vectors()[number];
    if (!machine.types().tracepoint(name + "_entry")) continue;
    hooks.push_back({"on_irq_exit", name + "_exit"});
    hooks.push_back({"on_vector_entry", name + "_entry", number});
  }
}

}  // namespace readlat::trace
