// --span: from one tracepoint to another.
#include <fmt/core.h>

#include "base/strings.h"
#include "trace/sources/steps.h"

namespace readlat::trace {
namespace {

struct Tracepoint {
  std::string name;
  /// The type that its first argument points to, if it is a pointer.
  std::optional<std::string> subject;
};

Tracepoint find_tracepoint(std::string_view written, Facts& facts) {
  written = trim(written);
  Tracepoint tracepoint{std::string(written.substr(written.find_last_of(":/") + 1))};
  const auto& name = tracepoint.name;
  if (const auto prototype = facts.tracepoint(name)) {
    const auto& parameters = prototype->parameters;
    if (!parameters.empty() && parameters[0].is_pointer)
      tracepoint.subject = parameters[0].points_to;
    return tracepoint;
  }
  if (facts.has_module_tracepoint(name)) return tracepoint;
  const auto names = facts.tracepoints();
  auto remedy = suggest(name, {names.begin(), names.end()});
  if (name.starts_with("sys_enter_") || name.starts_with("sys_exit_"))
    remedy = "For a system call, use --syscall.";
  if (name.starts_with("contention_")) remedy = "It came with Linux 5.19.";
  throw Error(fmt::format("this kernel has no tracepoint '{}'", name),
              remedy + (remedy.empty() ? "" : " ") + "readlat list tracepoints shows them all.");
}

void plan_span(const std::string& span, Facts& facts, Plan& plan) {
  const auto ends = split(span, ',');
  const auto begin = find_tracepoint(ends.front(), facts);
  const auto end = find_tracepoint(ends.back(), facts);
  const model::Target label{.name = begin.name + "," + end.name, .backend = "tracepoint"};
  if (std::ranges::find(plan.targets, label, &PlannedTarget::label) != plan.targets.end()) return;

  plan.features |= FEATURE(SPANS);
  plan.sees_interrupts = true;
  site place{.flags = SITE_MAY_UNWIND, .target = plan.add_target({label}), .kind = SITE_SPAN};
  if (begin.subject && begin.subject == end.subject) place.flags |= SITE_KEYED_BY_ARGUMENT;
  // A mutex announces its spinning and then its sleep, and ends once.
  if (begin.name == "contention_begin" && end.name == "contention_end")
    place.flags |= SITE_REPEATS_BEGIN;
  const unsigned site = plan.add_site(place);
  // Programs run in the order in which they were attached, which makes A,A the time between two.
  plan.add_tracepoint(&Programs::on_span_end, end.name, site);
  plan.add_tracepoint(&Programs::on_span_begin, begin.name, site);
}

}  // namespace

void plan_spans(const Planning& planning) {
  for (const auto& span : planning.request.spans) plan_span(span, planning.facts, planning.plan);
}

}  // namespace readlat::trace
