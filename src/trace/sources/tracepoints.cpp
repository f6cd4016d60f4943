// Tracepoints as the points of spans.
#include <fmt/core.h>

#include <array>

#include "base/shell_word.h"
#include "base/strings.h"
#include "trace/names/kernel_functions.h"
#include "trace/sources/points.h"

namespace readlat::trace {
namespace {

Error no_such_tracepoint(const Point& point, Facts& facts) {
  const auto names = facts.tracepoints();
  auto remedy = suggest(point.title, {names.begin(), names.end()});
  if (point.title.starts_with("contention_")) remedy = "It came with Linux 5.19.";
  if (!find_kernel_functions(facts.symbols(), Pattern(point.name, false)).empty())
    remedy = fmt::format("For the kernel function, write func:{0} or return:{0}.", point.title);
  const bool names_file = point.name.find_first_of(":./") == 0;
  if ((remedy.empty() || names_file) && userfunc::is_user_spec(point.name)) {
    remedy = fmt::format("For a function write {}, and for a USDT probe {}.",
                         shell_word("func:" + point.name), shell_word("usdt:" + point.name));
  }
  return Error(fmt::format("this kernel has no tracepoint '{}'", point.title),
               remedy + (remedy.empty() ? "" : " ") + "readlat list tracepoints shows them all.");
}

/// The type that a tracepoint's first argument points to, if it is a pointer.
std::optional<std::string> subject_of(const std::string& name, Facts& facts) {
  const auto prototype = facts.tracepoint(name);
  if (!prototype || prototype->parameters.empty()) return std::nullopt;
  const auto& first = prototype->parameters[0];
  // A task's registers are always in one place, and so tell nothing apart.
  return first.is_pointer && first.points_to != "pt_regs" ? std::optional(first.points_to)
                                                          : std::nullopt;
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

/// Through perf the programs are not preempted. They see the tracepoint's record instead of its
/// arguments, so this gives nothing if that lacks the span's subject.
std::optional<kernel::TraceEvent> perf_event_for(const std::string& name,
                                                 const std::optional<std::string>& subject,
                                                 Facts& facts) {
  auto event = facts.perf_tracepoint(name);
  if (!event || fires_in_interrupts(name) || (subject && !shows_subject(*event, *subject)))
    return std::nullopt;
  return event;
}

void go_through_perf(Place& place, Program program, const kernel::TraceEvent& event, Plan& plan) {
  place.attach = [&plan, name = place.origin.name, program, event](unsigned cookie, unsigned) {
    plan.attachments.push_back({.backend = Backend::kPerfTracepoint,
                                .program = program,
                                .name = name,
                                .cookie = cookie | event.first_offset << COOKIE_NUMBER_SHIFT,
                                .id = event.id});
    return SITE_SKIPPED_BY_MAP_CALLS;
  };
}

}  // namespace

std::vector<Place> tracepoint_places(const Point& point, bool ends, const Planning& planning) {
  const auto& name = point.title;
  if (!planning.facts.tracepoint(name) && !planning.facts.has_module_tracepoint(name))
    throw no_such_tracepoint(point, planning.facts);
  planning.plan.sees_interrupts = true;
  const Program program = ends ? &Programs::on_span_end : &Programs::on_span_begin;
  return {{.backend = "tracepoint",
           .signature = [name](Facts& facts, bool) { return facts.tracepoint_signature(name); },
           .origin = {SITE_SPAN, name},
           .attach = [planning, program, name](
                         unsigned cookie,
                         unsigned) { return add_relay(planning, program, name, {cookie}); }}};
}

unsigned pair_tracepoints(const Span& span, Place& start, Place& end, const Planning& planning) {
  const auto& [request, facts, refusals, plan] = planning;
  auto subject = subject_of(span.start.title, facts);
  if (subject != subject_of(span.end.title, facts)) subject.reset();
  if (skips_raw_tracepoints(facts) && !request.reads_values()) {
    const auto first = perf_event_for(span.start.title, subject, facts);
    const auto last = perf_event_for(span.end.title, subject, facts);
    if (first && last) {
      go_through_perf(start, &Programs::on_perf_span_begin, *first, plan);
      go_through_perf(end, &Programs::on_perf_span_end, *last, plan);
    }
  }
  // A mutex announces its spinning and then its sleep, and ends once.
  const bool repeats = span.title() == "contention_begin,contention_end";
  return (subject ? SITE_KEYED_BY_ARGUMENT : 0) | (repeats ? SITE_REPEATS_BEGIN : 0);
}

}  // namespace readlat::trace
