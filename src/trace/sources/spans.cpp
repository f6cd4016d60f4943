// --span: from one tracepoint to another.
#include <fmt/core.h>

#include <array>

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
    // A task's registers are always in one place, and so tell nothing apart.
    if (!parameters.empty() && parameters[0].is_pointer && parameters[0].points_to != "pt_regs")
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

/// Whether the record's first field is the tracepoint's first argument.
bool shows_subject(const kernel::TraceEvent& event, const std::string& subject) {
  return event.first_field.starts_with("void *") ||
         event.first_field.find("struct " + subject + " *") != std::string::npos;
}

/// perf skips its programs in an interrupt that has landed in any other of its own or a kprobe's.
bool fires_in_interrupts(const std::string& name) {
  const auto starts = [&name](const std::string& start) { return name.starts_with(start); };
  return std::ranges::any_of(interrupt_vectors(), starts) ||
         std::ranges::any_of(
             std::array{"irq_", "softirq_", "tasklet_", "timer_expire", "hrtimer_expire"}, starts);
}

/// Through perf the programs are not preempted. They see the tracepoint's record
/// instead of its arguments, so this is false if that lacks the span's subject.
bool add_through_perf(const Tracepoint& begin, const Tracepoint& end, unsigned site, Facts& facts,
                      Plan& plan) {
  const bool keyed = (plan.sites.at(site).flags & SITE_KEYED_BY_ARGUMENT) != 0;
  std::vector<Attachment> both;
  for (const auto* each : {&end, &begin}) {
    const auto event = facts.perf_tracepoint(each->name);
    if (!event || fires_in_interrupts(each->name) ||
        (keyed && !shows_subject(*event, *each->subject)))
      return false;
    both.push_back(
        {.backend = Backend::kPerfTracepoint,
         .program = each == &end ? &Programs::on_perf_span_end : &Programs::on_perf_span_begin,
         .name = each->name,
         .cookie = site | event->first_offset << COOKIE_NUMBER_SHIFT,
         .id = event->id});
  }
  plan.attachments.insert(plan.attachments.end(), both.begin(), both.end());
  return true;
}

void plan_span(const std::string& span, const Planning& planning) {
  const auto& [request, facts, refusals, plan] = planning;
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
  const unsigned site = plan.add_site(place, [name = begin.name](Facts& machine, bool) {
    return machine.tracepoint_signature(name);
  });
  // Programs run in the order in which they were attached, which makes A,A the time between two.
  if (skips_raw_tracepoints(facts)) {
    const bool through_perf =
        !request.reads_values() && add_through_perf(begin, end, site, facts, plan);
    plan.sites.at(site).flags |= through_perf ? SITE_SKIPPED_BY_MAP_CALLS : SITE_SKIPPED_IN_RELAY;
    if (through_perf) return;
  }
  add_relay(planning, &Programs::on_span_end, end.name, {site});
  add_relay(planning, &Programs::on_span_begin, begin.name, {site});
}

}  // namespace

void plan_spans(const Planning& planning) {
  for (const auto& span : planning.request.spans) plan_span(span, planning);
}

}  // namespace readlat::trace
