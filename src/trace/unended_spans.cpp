#include "trace/unended_spans.h"

#include <fmt/core.h>

#include "base/units.h"
#include "trace/read/slots.h"

namespace readlat::trace {
namespace {

/// So many spans can well be under way at the end of a short run.
constexpr uint64_t kFewOpenSpans = 10;

struct SpanFate {
  uint64_t ended = 0;
  /// Starts that are known to have had no end, and those that still wait for one.
  uint64_t unended = 0;
  uint64_t open = 0;
  uint64_t unmatched_ends = 0;

  uint64_t waiting() const { return unended + open; }
  /// Any run has a few ends whose starts came before it.
  bool ends_came_unmatched() const { return unmatched_ends > waiting() / 4; }
};

std::string reason_with_id(const SpanFate& fate, const point& start) {
  if (!fate.ends_came_unmatched()) {
    return "Either their ends never fire, or one id starts several spans at a time. Choose an id "
           "that is unique, and an end that every path passes.";
  }
  return fmt::format(
      "{} had an id that no start had, so the two ends may not show the same value. "
      "--span-id takes one expression for each, and readlat list args shows what they have.{}",
      format_count(fate.unmatched_ends, "end"),
      (start.flags & POINT_ID_OF_PROCESS) == 0
          ? ""
          : " If the ends are in different processes, add --across-processes.");
}

std::string reason_in_thread(const SpanFate& fate, const std::string& name, const point& start) {
  if (name.starts_with("sched_wak") && name.ends_with(",sched_switch")) {
    return "The start fires in the thread that wakes another, and a span ends in the thread that "
           "started it. Pair them by the task: --span-id arg0,arg2.";
  }
  const char* owner = (start.flags & POINT_IN_GOROUTINE) != 0 ? "goroutine" : "thread";
  if (fate.ends_came_unmatched()) {
    return fmt::format(
        "{0} came in a {1} that had no start, so the work likely ends in another {1}. Pair the "
        "two by a value that both have, with --span-id.",
        format_count(fate.unmatched_ends, "end"), owner);
  }
  if (fate.ended == 0) {
    return fmt::format(
        "The end never fired in the {0}s that are traced. If the work ends in another {0}, pair "
        "the two by a value that both have, with --span-id.",
        owner);
  }
  return fmt::format(
      "Either most {0}s exit before the end, or the start fires several times before each end in "
      "one {0}, and only the last one counts. If "
      "the spans nest or overlap, tell them apart with --span-id.",
      owner);
}

}  // namespace

std::vector<std::string> explain_unended_spans(const LoadedRun& run,
                                               const model::LatencyReport& total) {
  const Plan& plan = run.plan;
  if (!plan.has(SPANS)) return {};
  std::map<unsigned, uint64_t> open;
  for_each_slot(run.engine, [&](const Slot& slot) {
    slot.for_each_call(
        [&](const frame& call, uint64_t) { ++open[plan.sites.at(load(call.site)).target]; });
  });
  std::vector<std::string> warnings;
  std::set<unsigned> done;
  for (const point& start : plan.points) {
    const site& place = plan.sites.at(start.site);
    if (!done.insert(place.target).second) continue;
    const auto& label = plan.targets.at(place.target).label;
    const span_tally& tally = run.engine.span_tallies()[place.target % SPAN_TALLIES];
    SpanFate fate{total.total(&label).count(), load(tally.unended), open[place.target],
                  load(tally.unmatched_ends)};
    // A start with an id that --where drops leaves its end unmatched.
    if ((place.flags & SITE_PAIRED_BY_ID) != 0)
      fate.unmatched_ends -= std::min(fate.unmatched_ends, total.ledger.dropped.calls);
    const uint64_t waiting = fate.waiting();
    if (waiting <= fate.ended || (fate.unended < 2 && fate.open <= kFewOpenSpans)) continue;
    warnings.push_back(fmt::format(
        "{} had no end for {} of its {}. {}", label.name, format_count(waiting),
        format_count(waiting + fate.ended, "start"),
        (place.flags & SITE_PAIRED_BY_ID) != 0 ? reason_with_id(fate, start)
                                               : reason_in_thread(fate, label.name, start)));
  }
  return warnings;
}

}  // namespace readlat::trace
