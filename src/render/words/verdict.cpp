#include "render/words/verdict.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "render/words/labels.h"
#include "render/words/phrases.h"

namespace readlat::render {
namespace {

using model::CallSet;
using model::Cause;
using model::Explanation;
using model::Finding;
using model::ratio;

/// A cause with this share of the time is too large to leave out of a verdict.
constexpr double kLargeCauseShare = 0.2;
/// A cause that most of the calls have is named from this share on, since it is no accident.
constexpr double kCommonCauseShare = 0.05;
/// A second cause must have grown by this factor, or it does not set the tail apart.
constexpr uint64_t kGrowthFactor = 2;
/// Up to this factor, a higher cost per byte is noise.
constexpr double kSameCostFactor = 1.1;
/// A hump gets a sentence from this share of the time on. Blocking needs less, since it has a
/// stack and a waker to act on.
constexpr double kToldHumpShare = 0.1;
constexpr double kToldBlockedHumpShare = 0.02;
/// Up to this many times the reading of an empty call, the probe is a large part of a latency.
constexpr uint64_t kProbeFactor = 3;

std::string after_semicolon(const std::string& clause) {
  return clause.empty() ? "" : "; " + clause;
}

/// "The slowest 1.2% (24 calls, over 4.1ms)".
std::string tail_subject(const Explanation& it) {
  const auto edge = format_edge(it.threshold_ns);
  if (it.tail.count == 1) return fmt::format("The slowest call (over {})", edge);
  if (it.tail.count == it.all.count) {
    return fmt::format("All {} (over {})", format_count(it.tail.count, "call"), edge);
  }
  return fmt::format("The slowest {} ({}, over {})",
                     format_share(ratio(it.tail.count, it.all.count)),
                     format_count(it.tail.count, "call"), edge);
}

/// The causes that a verdict names: the one that grew most, and another that is large too, or that
/// most of the calls have.
std::vector<Cause> named_causes(const CallSet& calls, const CallSet& base) {
  const auto order = calls.causes_against(base);
  for (size_t i = 1; i < order.size(); ++i) {
    const Cause cause = order.at(i);
    const double share = calls.share_of(cause);
    const bool grew = calls.per_call(time_in(calls.ns, cause)) >
                      kGrowthFactor * base.per_call(time_in(base.ns, cause));
    const bool common = calls.calls_with(cause) > calls.count / 2;
    if (grew && (share >= kLargeCauseShare || (common && share >= kCommonCauseShare)))
      return {order.front(), cause};
  }
  return {order.front()};
}

/// "spend 96% of their time blocked in ...".
std::string spending(const CallSet& calls, const CallSet& base) {
  std::string text;
  for (const Cause cause : named_causes(calls, base)) {
    const auto share = format_share(calls.share_of(cause));
    if (!text.empty()) {
      text += ", and " + share;
    } else {
      text = fmt::format(
          fmt::runtime(calls.count == 1 ? "spends {} of its time" : "spend {} of their time"),
          share);
    }
    text += ' ' + cause_phrase(calls, cause, base);
    // A mean would hide that a quarter of the calls or fewer have most of this time.
    const uint64_t few = calls.calls_with(cause);
    if (few > 0 && few <= calls.count / 4 && calls.share_of(cause) >= 0.5) {
      text += fmt::format(" (mainly in {})", format_count(few, "call"));
    }
  }
  return text;
}

const char* idle_words(const CallSet& calls) {
  return main_wait_kind(calls) == model::WaitKind::kTimer ? "a sleep that the program asked for"
                                                          : "an idle wait for input";
}

std::string tail_sentence(const Explanation& it, const std::string& target,
                          const std::string& whose) {
  const auto details = after_semicolon(file_phrase(it.tail, target)) + after_semicolon(whose);
  if (it.finding == Finding::kLarger) {
    const double bytes = *it.tail.bytes_asked.value();
    const double typical = *it.typical.bytes_asked.value();
    // Any other count grows with the size as a matter of course.
    const CallSet without_counters{
        .count = it.typical.count, .ns = it.typical.ns, .page_faults = it.typical.page_faults};
    const auto faults = work_phrase(it.tail, without_counters);
    const bool slower =
        ratio(it.tail.mean_ns(), it.typical.mean_ns()) > kSameCostFactor * bytes / typical;
    return fmt::format("{} {} simply larger: {} against a typical {}, and {} slower per byte{}{}.",
                       tail_subject(it), it.tail.count == 1 ? "is" : "are", format_bytes(bytes),
                       format_bytes(typical), slower ? "little" : "no", faults, details);
  }
  return fmt::format("{} {}{}.", tail_subject(it), spending(it.tail, it.typical), details);
}

/// A slow hump that the first sentence does not account for. Real waits come before the rest.
const CallSet* other_hump(const Explanation& it) {
  const auto named = named_causes(it.tail, it.typical);
  const auto rank = [](const CallSet& hump) {
    return std::pair(hump.causes_against({}).front() == Cause::kBlocked, hump.total_ns());
  };
  const CallSet* best = nullptr;
  for (const auto& hump : it.humps) {
    const Cause cause = hump.causes_against({}).front();
    const bool blocked = cause == Cause::kBlocked;
    const bool matters = (blocked || hump.mean_ns() >= model::kSlowFactor * it.typical.mean_ns()) &&
                         ratio(hump.total_ns(), it.all.total_ns()) >=
                             (blocked ? kToldBlockedHumpShare : kToldHumpShare);
    if (hump.is_idle() || !matters) continue;
    // Set against themselves, the calls get a phrase without the figures that differ by hump.
    const auto words = [cause](const CallSet& calls) { return cause_phrase(calls, cause, calls); };
    const auto* file = main_file(hump);
    const auto* named_file = main_file(it.tail);
    const bool new_file =
        file != nullptr && (named_file == nullptr || named_file->first != file->first);
    const bool told = !new_file && std::ranges::count(named, cause) > 0 &&
                      (hump.to_ns > it.threshold_ns || words(hump) == words(it.tail));
    if (!told && (best == nullptr || rank(hump) > rank(*best))) best = &hump;
  }
  return best;
}

std::string hump_sentence(const Explanation& it, const std::string& target) {
  const CallSet* hump = other_hump(it);
  if (hump == nullptr) return "";
  const auto subject =
      fmt::format("{}, {} of {}", hump->from_ns >= it.threshold_ns ? "Among them" : "Besides",
                  format_count(hump->count, "call"), range_phrase(*hump));
  const auto file = after_semicolon(file_phrase(*hump, target));
  if (hump->is_simply_larger_than(it.typical)) {
    return fmt::format(" {} {} simply larger ({}){}.", subject, hump->count == 1 ? "is" : "are",
                       format_bytes(*hump->bytes_asked.value()), file);
  }
  return fmt::format(" {} {}{}.", subject, spending(*hump, {}), file);
}

std::string no_tail_sentence(const Explanation& it) {
  if (it.finding == Finding::kTooFewCalls) {
    return fmt::format("Too few calls to tell a tail: {}, where the slowest {:g}% needs {}.",
                       format_count(it.all.count), it.asked.share * 100,
                       format_count(model::calls_needed(it.asked)));
  }
  if (it.tail.count == 0) {
    return fmt::format("There is no tail: no call took over {}.", format_edge(it.threshold_ns));
  }
  return fmt::format(
      "There is no tail to speak of: the slowest calls take {}, and typical ones {}.",
      format_ns(it.tail.mean_ns()), format_ns(it.typical.mean_ns()));
}

std::string verdict_with(const Explanation& it, const std::string& target,
                         const std::string& whose) {
  if (it.all.count == 0) {
    return it.unexplained > 0 ? "No call could be explained." : "Too few calls: none has returned.";
  }
  if (it.finding <= Finding::kNoTail) {
    return fmt::format("{} {} {}{}{}.", no_tail_sentence(it),
                       it.all.count == 1 ? "The call" : "Together, the calls", spending(it.all, {}),
                       it.all.is_idle() ? fmt::format(", which is {}", idle_words(it.all)) : "",
                       after_semicolon(it.all.is_idle() ? "" : file_phrase(it.all, target)));
  }
  if (it.finding == Finding::kIdle && it.tail.share_of(Cause::kRunqueue) >= kLargeCauseShare) {
    return fmt::format("{} The blocked time is {}, but the wait for a CPU is a real delay.",
                       tail_sentence(it, target, whose), idle_words(it.tail));
  }
  if (it.finding == Finding::kIdle) {
    return fmt::format("{} That is {}, not slowness in the call itself.",
                       tail_sentence(it, target, whose), idle_words(it.tail));
  }
  return tail_sentence(it, target, whose) + hump_sentence(it, target);
}

/// "all of them have comm dd", if one value of the first key has most of the tail's time.
std::string key_phrase(const model::TargetExplanation& target, const model::LatencyReport& report) {
  if (report.by.empty() || report.by.front() == "file" || report.by.front() == "stack") return "";
  std::map<std::string, CallSet::Amount> by_value;
  for (const auto* entry : target.rows) {
    if (entry->first.has_given_up(0)) continue;
    auto& amount = by_value[key_cells(entry->first, report.by.size()).front()];
    for (const auto& [id, cell] : entry->second.breakdown->cells) {
      if (!target.explanation.in_tail(id)) continue;
      amount.count += cell.count;
      amount.ns += model::total_of(cell.ns);
    }
  }
  const CallSet& tail = target.explanation.tail;
  for (const auto& [value, amount] : by_value) {
    if (by_value.size() == 1 || amount.ns <= tail.total_ns() / 2) continue;
    return fmt::format("{} {} {}",
                       tail.count == 1 ? "it has" : portion(amount.count, tail.count) + " have",
                       report.by.front(), value);
  }
  return "";
}

/// A call that is not idle, and has already run for longer than any that returned.
std::string stuck_note(const model::TargetExplanation& target, const model::LatencyReport& report) {
  const auto& tail = target.explanation.tail;
  for (const auto& call : report.running) {
    if (call.target.substitute_for.value_or(call.target.name) != target.name) continue;
    if (call.wait && model::is_idle(model::kind_of(*call.wait, call.filetype))) continue;
    if (call.latency_ns <= std::max(tail.to_ns, target.explanation.all.to_ns)) break;
    return fmt::format("The worst call {}: {} has been in it for {}{}.",
                       call.target.backend == "kprobe" || call.target.backend == "uprobe"
                           ? "has not returned, unless it was left unseen"
                           : "has not returned",
                       call.comm, format_ns(call.latency_ns),
                       call.wait ? ", " + wait_phrase(*call.wait) : "");
  }
  return "";
}

std::string probe_note(const model::TargetExplanation& target, const model::LatencyReport& report) {
  const auto empty = report.empty_call_ns.find(target.rows.front()->first.target.backend);
  const auto median = target.latency.percentile_ns(0.5);
  if (empty == report.empty_call_ns.end() || !median || *median > kProbeFactor * empty->second)
    return "";
  return fmt::format(
      "Much of the median ({}) may be the probe's own time: an empty call reads as {}.",
      format_ns(*median), format_ns(empty->second));
}

}  // namespace

std::string verdict(const Explanation& explanation, const std::string& target) {
  return verdict_with(explanation, target, "");
}

std::string verdict(const model::TargetExplanation& target, const model::LatencyReport& report) {
  return verdict_with(target.explanation, target.name, key_phrase(target, report));
}

std::string row_verdict(const Explanation& row, const model::TargetExplanation& target) {
  if (row.finding > Finding::kNoTail) return verdict(row, target.name);
  const Explanation& whole = target.explanation;
  if (whole.finding != Finding::kSlow || row.typical.mean_ns() < whole.threshold_ns) return "";
  return fmt::format(
      "{} among the slowest, and {}{}.", row.all.count == 1 ? "The call is" : "These calls are",
      spending(row.all, whole.typical), after_semicolon(file_phrase(row.all, target.name)));
}

std::vector<std::string> verdict_notes(const model::TargetExplanation& target,
                                       const model::LatencyReport& report) {
  const Explanation& it = target.explanation;
  std::vector<std::string> notes = {stuck_note(target, report)};
  if (it.set_aside.count > 0) {
    notes.push_back(fmt::format(
        "Left out as idle, not slow: {} ({} in all) {}.", format_count(it.set_aside.count, "call"),
        format_ns(it.set_aside.total_ns()), cause_phrase(it.set_aside, Cause::kBlocked, {})));
  }
  if (it.unexplained > 0) {
    notes.push_back(fmt::format("In the histogram, but not explained: {} ({}).",
                                format_count(it.unexplained, "call"),
                                format_share(ratio(it.unexplained, target.latency.count()))));
  }
  notes.push_back(probe_note(target, report));
  std::erase(notes, "");
  return notes;
}

}  // namespace readlat::render
