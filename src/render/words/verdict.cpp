#include "render/words/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "base/units.h"
#include "model/explain/idle.h"
#include "render/words/hot_code.h"
#include "render/words/labels.h"
#include "render/words/phrases.h"

namespace readlat::render {
namespace {

using model::CallSet;
using model::Cause;
using model::Explanation;
using model::Finding;
using model::ratio;

constexpr size_t kMaxSentences = 3;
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
/// A hump with the tail's cause and no file of its own needs this share of the tail's time.
constexpr double kRivalHumpShare = 0.25;
/// Up to this many times the reading of an empty call, the probe is a large part of a latency.
constexpr uint64_t kProbeFactor = 3;

using Sentences = std::vector<std::string>;

std::string after_semicolon(const std::string& clause) {
  return clause.empty() ? "" : "; " + clause;
}

/// "The slowest 1.2% (24 calls, mean 4.6ms)".
std::string tail_subject(const Explanation& it) {
  const auto mean = format_ns(it.tail.mean_ns());
  const auto calls = format_count(it.tail.count, "call");
  const bool some_idle = it.set_aside.count > 0;
  if (it.tail.count == 1)
    return fmt::format("The slowest call {}({})", some_idle ? "that was not idle " : "", mean);
  if (it.tail.count == it.all.count)
    return fmt::format("All {} {}(mean {})", calls, some_idle ? "that were not idle " : "", mean);
  return fmt::format("The slowest {} {}({}, mean {})",
                     format_share(ratio(it.tail.count, it.all.count)),
                     some_idle ? "of those not idle " : "", calls, mean);
}

/// Beside the cause that grew most: another that is large too, or that most of the calls have.
std::optional<Cause> second_cause(const CallSet& calls, const CallSet& base) {
  const auto order = calls.causes_against(base);
  for (size_t i = 1; i < order.size(); ++i) {
    const Cause cause = order.at(i);
    const double share = calls.share_of(cause);
    const bool grew = calls.per_call(time_in(calls.ns, cause)) >
                      kGrowthFactor * base.per_call(time_in(base.ns, cause));
    const bool common = calls.calls_with(cause) > calls.count / 2;
    if (grew && (share >= kLargeCauseShare || (common && share >= kCommonCauseShare))) return cause;
  }
  return std::nullopt;
}

/// "spend 96% of their time blocked in ...", for the cause that grew most. It lacks the holder.
std::string spending(const CallSet& calls, Cause cause, const WaitWords& words) {
  auto text = fmt::format(
      fmt::runtime(calls.count == 1 ? "spends {} of its time {}" : "spend {} of their time {}"),
      format_share(calls.share_of(cause) * words.share), words.placed());
  // A mean would hide that a quarter of the calls or fewer have most of this time.
  const uint64_t few = calls.calls_with(cause);
  if (few > 0 && few <= calls.count / 4 && calls.share_of(cause) >= 0.5)
    text += fmt::format(" (mainly in {})", format_count(few, "call"));
  return text;
}

/// The same with the holder and the file, to end a sentence with.
std::string whole_spending(const CallSet& calls, const CallSet& base, const std::string& target) {
  const Cause cause = calls.causes_against(base).front();
  const auto words = cause_words(calls, cause, base);
  return spending(calls, cause, words) + words.held_by() +
         after_semicolon(file_phrase(calls, target));
}

/// The cause of the calls that the verdict is about, and then its path or its lock's holder.
Sentences cause_sentences(const Explanation& it, const std::string& subject,
                          const std::string& target) {
  const CallSet& calls = it.subject();
  const CallSet base = it.subject_base();
  const Cause cause = calls.causes_against(base).front();
  const auto words = cause_words(calls, cause, base);
  std::string first = subject + ' ' + spending(calls, cause, words);
  std::string second;
  // Where all calls are alike, no code is to blame.
  if (cause == Cause::kOnCpu && it.finding != Finding::kNoTail) {
    const HotCode code = hot_code(it);
    if (reclaim_phrase(calls).empty()) first += hot_clause(code, it);
    second = path_sentence(code);
  } else if (!words.holder.empty()) {
    second = fmt::format("It was {}held by {}.", words.holder_hedge, words.holder);
  }
  if (!words.names_peer && !(calls.is_idle() && !it.has_tail()))
    first += after_semicolon(file_phrase(calls, target));
  return {first + '.', second};
}

std::string second_cause_sentence(const CallSet& calls, const CallSet& base) {
  const auto cause = second_cause(calls, base);
  if (!cause) return "";
  const auto words = cause_words(calls, *cause, base);
  return fmt::format("Another {} is spent {}{}.",
                     format_share(calls.share_of(*cause) * words.share), words.placed(),
                     words.held_by());
}

std::string idle_sentence(const CallSet& calls) {
  const auto kind = main_wait_kind(calls);
  const char* words = kind == model::WaitKind::kCondition ? "an idle wait for another thread"
                                                          : "an idle wait for input";
  return fmt::format(
      "That is {}, not slowness in the call itself.",
      kind == model::WaitKind::kTimer ? "a sleep that the program asked for" : words);
}

std::string larger_sentence(const Explanation& it, const std::string& target) {
  const double bytes = *it.tail.bytes_asked.value();
  const double typical = *it.typical.bytes_asked.value();
  // Any other count grows with the size as a matter of course.
  const CallSet without_counters{
      .count = it.typical.count, .ns = it.typical.ns, .page_faults = it.typical.page_faults};
  const bool slower =
      ratio(it.tail.mean_ns(), it.typical.mean_ns()) > kSameCostFactor * bytes / typical;
  return fmt::format("{} {} simply larger: {} against a typical {}, and {} slower per byte{}{}.",
                     tail_subject(it), it.tail.count == 1 ? "is" : "are", format_bytes(bytes),
                     format_bytes(typical), slower ? "little" : "no",
                     work_phrase(it.tail, without_counters),
                     after_semicolon(file_phrase(it.tail, target)));
}

/// "All of them have args.kind = SCAN, against 2.0% of all calls.", for the best value that is not
/// in what has been `said`.
std::string value_sentence(const Explanation& it, const std::string& said) {
  const auto is_new = [&](const model::Standout& value) {
    if (value.name == "size") return it.finding != Finding::kLarger;
    if (value.name == "file") return said.find(file_words(value.value)) == std::string::npos;
    const bool names_place = is_one_of(value.name, "lock peer") || value.name.ends_with("caller");
    return !names_place || said.find(value.value) == std::string::npos;
  };
  const auto best = std::ranges::find_if(it.standouts, is_new);
  if (best == it.standouts.end()) return "";
  const auto calls =
      static_cast<uint64_t>(std::llround(best->tail_share * static_cast<double>(it.tail.count)));
  const bool all = calls == it.tail.count;
  constexpr double kNotablyMore = 0.2;
  const auto time = best->time_share > best->tail_share + kNotablyMore
                        ? fmt::format(", with {} of their time,", format_share(best->time_share))
                        : "";
  return fmt::format("{}{} of them{} have {}, against {}{} of all calls{}.",
                     best->estimated && !all ? "About " : "",
                     all ? "All" : portion(calls, it.tail.count), time, value_words(*best),
                     best->estimated ? "about " : "", format_share(best->share),
                     it.set_aside.count > 0 ? " not idle" : "");
}

/// A slow hump that the other sentences do not account for. Real waits come before the rest.
const CallSet* other_hump(const Explanation& it) {
  const auto second = second_cause(it.tail, it.baseline());
  const auto rank = [](const CallSet& hump) {
    return std::pair(hump.causes_against({}).front() == Cause::kBlocked, hump.total_ns());
  };
  const CallSet* best = nullptr;
  for (const auto& hump : it.humps) {
    const Cause cause = hump.causes_against({}).front();
    const bool blocked = cause == Cause::kBlocked;
    // The hump of the typical calls is what the tail is set against, whatever they wait for.
    const uint64_t factor = blocked ? kGrowthFactor : model::kSlowFactor;
    const bool matters = hump.mean_ns() >= factor * it.typical.mean_ns() &&
                         ratio(hump.total_ns(), it.all.total_ns()) >=
                             (blocked ? kToldBlockedHumpShare : kToldHumpShare);
    if (hump.is_idle() || !matters) continue;
    // Set against themselves, the calls get a phrase without the figures that differ by hump.
    const auto words = [cause](const CallSet& calls) { return cause_phrase(calls, cause, calls); };
    const auto* file = main_file(hump);
    const auto* named_file = main_file(it.tail);
    const bool new_file =
        file != nullptr && (named_file == nullptr || named_file->first != file->first);
    const bool minor = ratio(hump.total_ns(), it.tail.total_ns()) < kRivalHumpShare;
    const bool told = !new_file && (cause == it.cause() || cause == second) &&
                      (minor || hump.to_ns > it.threshold_ns || words(hump) == words(it.tail));
    if (!told && (best == nullptr || rank(hump) > rank(*best))) best = &hump;
  }
  return best;
}

std::string hump_sentence(const Explanation& it, const std::string& target) {
  const CallSet* hump = other_hump(it);
  if (hump == nullptr) return "";
  const auto subject =
      fmt::format("{}, {} of {}{}", hump->from_ns >= it.threshold_ns ? "Among them" : "Besides",
                  format_count(hump->count, "call"), hump->count > 1 ? "about " : "",
                  format_ns(hump->mean_ns()));
  if (hump->is_simply_larger_than(it.typical)) {
    return fmt::format("{} {} simply larger ({}){}.", subject, hump->count == 1 ? "is" : "are",
                       format_bytes(*hump->bytes_asked.value()),
                       after_semicolon(file_phrase(*hump, target)));
  }
  return fmt::format("{} {}.", subject, whole_spending(*hump, {}, target));
}

std::string no_tail_sentence(const Explanation& it) {
  const char* other = it.set_aside.count > 0 ? " that is not idle" : "";
  if (it.finding == Finding::kTooFewCalls) {
    return fmt::format("Too few calls to tell a tail: {}, where the slowest {:g}% needs {}.",
                       format_count(it.all.count + it.set_aside.count), it.asked.share * 100,
                       format_count(model::calls_needed(it.asked)));
  }
  if (it.tail.count == 0) {
    return fmt::format("There is no tail: no call{} took over {}.", other,
                       format_edge(it.asked.over_ns.value_or(it.threshold_ns)));
  }
  return fmt::format(
      "There is no tail to speak of: the slowest calls take {}, and typical ones {}.",
      format_ns(it.tail.mean_ns()), format_ns(it.typical.mean_ns()));
}

Sentences without_tail(const Explanation& it, const std::string& target) {
  if (it.set_aside.count > 0) {
    const auto subject = fmt::format("The {} that {} not idle", format_count(it.all.count, "call"),
                                     it.all.count == 1 ? "was" : "were");
    auto sentences = cause_sentences(it, subject, target);
    sentences.push_back(no_tail_sentence(it));
    return sentences;
  }
  auto sentences =
      cause_sentences(it, it.all.count == 1 ? "The call" : "Together, the calls", target);
  if (it.all.is_idle()) sentences.push_back(idle_sentence(it.all));
  // That there is no tail is an answer. That the calls are too few to tell is only a caveat.
  sentences.insert(it.finding == Finding::kTooFewCalls ? sentences.end() : sentences.begin(),
                   no_tail_sentence(it));
  sentences.push_back(second_cause_sentence(it.all, {}));
  return sentences;
}

Sentences with_tail(const Explanation& it, const std::string& target) {
  const bool larger = it.finding == Finding::kLarger;
  const bool idle = it.finding == Finding::kIdle;
  auto sentences = larger ? Sentences{larger_sentence(it, target)}
                          : cause_sentences(it, tail_subject(it), target);
  if (idle) sentences.push_back(idle_sentence(it.tail));
  sentences.push_back(value_sentence(it, sentences.front()));
  if (!larger) sentences.push_back(second_cause_sentence(it.tail, it.baseline()));
  if (!idle) sentences.push_back(hump_sentence(it, target));
  return sentences;
}

/// All that there is to say, the cause first. What the verdict has no room for becomes a note.
Sentences sentences_on(const Explanation& it, const std::string& target) {
  if (it.all.count == 0) {
    if (it.set_aside.count > 0) return {"Every call was idle."};
    return {it.unexplained > 0 ? "No call could be explained."
                               : "Too few calls: none has returned."};
  }
  auto sentences = it.has_tail() ? with_tail(it, target) : without_tail(it, target);
  std::erase(sentences, "");
  return sentences;
}

/// A call that is not idle, and has already run for longer than any that returned.
std::string stuck_note(const model::TargetExplanation& target, const model::LatencyReport& report) {
  const auto& tail = target.explanation.tail;
  for (const auto& call : report.running) {
    if (call.target.substitute_for.value_or(call.target.name) != target.name) continue;
    if (model::is_idle(call, report.tail.idle)) continue;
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

/// An interrupt can make a short call several times as long, and so put it in the tail.
std::string sampling_note(const Explanation& it) {
  if (!it.has_tail() || it.all.samples.empty() ||
      (it.cause() != Cause::kIrq && second_cause(it.tail, it.baseline()) != Cause::kIrq))
    return "";
  return fmt::format("Up to {} of those interrupts may be readlat's own, for its samples.",
                     format_count(samples_of(it.all)));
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
  auto sentences = sentences_on(explanation, target);
  sentences.resize(std::min(sentences.size(), kMaxSentences));
  return join(sentences, " ");
}

std::string verdict(const model::TargetExplanation& target) {
  return verdict(target.explanation, target.name);
}

std::string row_verdict(const Explanation& row, const model::TargetExplanation& target) {
  if (row.has_tail()) return verdict(row, target.name);
  const Explanation& whole = target.explanation;
  if (whole.finding != Finding::kSlow || row.all.is_idle() ||
      row.typical.mean_ns() < whole.threshold_ns)
    return "";
  return fmt::format("{} among the slowest, and {}.",
                     row.all.count == 1 ? "The call is" : "These calls are",
                     whole_spending(row.all, whole.typical, target.name));
}

std::vector<std::string> verdict_notes(const model::TargetExplanation& target,
                                       const model::LatencyReport& report) {
  const Explanation& it = target.explanation;
  auto notes = sentences_on(it, target.name);
  notes.erase(notes.begin(), notes.begin() + std::min<ptrdiff_t>(std::ssize(notes), kMaxSentences));
  notes.push_back(stuck_note(target, report));
  if (it.set_aside.count > 0) {
    const auto words = wait_words(it.set_aside, Cause::kBlocked, {});
    notes.push_back(
        fmt::format("Left out as idle, not slow: {} ({} in all) {}{}. --idle keep "
                    "takes {} in.",
                    format_count(it.set_aside.count, "call"), format_ns(it.set_aside.total_ns()),
                    words.share < kNearlyAll ? "mostly " : "", words.placed(),
                    it.set_aside.count == 1 ? "it" : "them"));
  }
  if (it.unexplained > 0) {
    notes.push_back(fmt::format("In the histogram, but not explained: {} ({}).",
                                format_count(it.unexplained, "call"),
                                format_share(ratio(it.unexplained, target.latency.count()))));
  }
  notes.push_back(sampling_note(it));
  notes.push_back(probe_note(target, report));
  std::erase(notes, "");
  return notes;
}

}  // namespace readlat::render
