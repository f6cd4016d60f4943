#include "render/words/top.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "base/units.h"
#include "model/explain/wait_site.h"
#include "model/merge.h"
#include "render/words/blame.h"
#include "render/words/labels.h"
#include "render/words/phrases.h"
#include "render/words/substitutes.h"
#include "render/words/top_command.h"

namespace readlat::render {
namespace {

using model::Blame;
using model::Ranking;
using model::TopLine;

/// The explanation of one line lists no more causes, stuck calls or frames of a stack than this.
constexpr size_t kListedCauses = 6;
constexpr size_t kListedStuckCalls = 5;
constexpr size_t kListedFrames = 12;
/// Where there is no finding, a line that lost this share of the run is still mentioned.
constexpr double kNotableShare = 0.25;

constexpr const char* kNoThreadWords =
    "These calls belong to no thread, so no time is counted as lost.";

std::optional<Figure> ns_figure(std::optional<uint64_t> ns) {
  if (!ns) return std::nullopt;
  return Figure{static_cast<double>(*ns), format_ns(*ns)};
}

std::optional<Figure> rate_figure(const TopLine& line, double seconds) {
  if (seconds <= 0) return std::nullopt;
  const double rate = static_cast<double>(line.latency.count()) / seconds;
  if (rate == 0 || rate >= 9.95)
    return Figure{rate, format_count(static_cast<uint64_t>(std::llround(rate)))};
  return Figure{rate, rate < 0.05 ? "<0.1" : fmt::format("{:.1f}", rate)};
}

constexpr TopColumn kTopColumns[] = {
    {"rate", "calls/s", rate_figure},
    {"p50", "p50",
     [](const TopLine& line, double) { return ns_figure(line.latency.percentile_ns(0.5)); }},
    {"p99", "p99",
     [](const TopLine& line, double) { return ns_figure(line.latency.percentile_ns(0.99)); }},
    {"max", "max",
     [](const TopLine& line, double) {
       return line.latency.empty() ? std::nullopt : ns_figure(line.latency.max_ns);
     }},
    {"lost", "lost", [](const TopLine& line, double) { return ns_figure(line.lost); }}};

/// "0.6 s", "2 s", "125 s", and "12ms" for less than a finding can have.
std::string lost_words(uint64_t ns) {
  const double seconds = static_cast<double>(ns) / 1e9;
  if (seconds < 0.095) return format_ns(ns);
  auto number = fmt::format("{:.{}f}", seconds, seconds < 99.95 ? 1 : 0);
  if (number.ends_with(".0")) number.resize(number.size() - 2);
  return number + " s";
}

/// "app", "app (pid 7)", "container web", "the calls with file /srv/db".
std::string victim_words(const TopLine& line, const Ranking& ranking) {
  const auto program = top_program(line, ranking);
  const auto pid = top_key(line, ranking, "pid");
  const auto host = top_key(line, ranking, "host");
  const auto on_host = host ? " on " + *host : "";
  if (program && !program->empty()) return *program + (pid ? " (pid " + *pid + ")" : "") + on_host;
  if (pid) return "process " + *pid + on_host;
  const auto container = top_key(line, ranking, "container");
  if (container && !container->starts_with('(')) return "container " + *container + on_host;
  if (container == "(host)" && ranking.by.size() == 1) return "threads outside containers";
  if (std::ranges::count(line.key, model::KeyValue(model::GivenUp())) > 0) return "other programs";
  std::vector<std::string> values;
  for (const auto& title : ranking.by) {
    if (const auto value = top_key(line, ranking, title); value && !value->empty())
      values.push_back(title + ' ' + *value);
  }
  return values.empty() ? "threads" : "threads with " + join_words(values);
}

/// The same for stuck calls, which know their process even if the line's keys do not.
std::string stuck_victim_words(const TopLine& line, const Ranking& ranking) {
  const model::Call& first = line.stuck.front();
  const bool is_one_process = first.pid && std::ranges::all_of(line.stuck, [&](const auto& call) {
                                return call.pid == first.pid;
                              });
  if (!is_one_process || top_program(line, ranking) || top_key(line, ranking, "host"))
    return victim_words(line, ranking);
  return task_words({"task", first.comm, first.pid});
}

/// "in flock", "in page faults", "waiting for a CPU".
std::string where_words(const model::Target& target) {
  if (target.name == model::kRunqTarget) return "waiting for a CPU";
  if (target.name == model::kFaultTarget) return "in page faults";
  if (is_joined(target)) return "in substitutes for " + *target.substitute_for;
  return "in " + abridged(without_file(target.name));
}

/// Those that make the line a finding, or all if it is none.
model::Delays delays_to_speak_of(const TopLine& line, const model::LatencyReport& report) {
  auto delays = model::delays_that_matter(line, report.info.seconds);
  if (delays.lost_ns == 0) return line.delays();
  return delays;
}

/// `blames` divide `delays`, which are all or some of the line's.
std::string finding_sentence(const TopLine& line, const Ranking& ranking,
                             const model::Delays& delays, const std::vector<Blame>& blames,
                             double seconds) {
  std::string on_file, clause;
  uint64_t blamed_ns = 0;
  if (!blames.empty()) {
    Blame blame = blames.front();
    if (blame.holdup == model::Holdup::kCpuTaken && blame.culprit && !blame.main->wait.cgroup &&
        !blame.culprit->realtime && blame.culprit->name == top_key(line, ranking, "program"))
      blame.culprit = {.kind = "task", .name = "other " + blame.culprit->name + " tasks"};
    blamed_ns = static_cast<uint64_t>(blame.kind_share * static_cast<double>(delays.lost_ns));
    auto file = blame.file;
    if (!file && blame.holdup == model::Holdup::kFileLock) file = blame.main->wait.lock;
    if (file && !file->starts_with('(')) on_file = " on " + *file;
    clause = blame_clause(blame, line.target.name == model::kRunqTarget, file);
  }
  const auto where = where_words(line.target);
  const auto then_clause = clause.empty() ? "" : ", " + clause;
  uint64_t longest_ns = 0;
  for (const auto& call : line.stuck) longest_ns = std::max(longest_ns, call.lost_ns.value_or(0));
  if (is_mostly_stuck(line)) {
    const auto who = stuck_victim_words(line, ranking);
    const bool is_plural = who.starts_with("threads") || who == "other programs";
    return fmt::format("{} {} stuck {}{} for at least {}{}{}", who, is_plural ? "are" : "is", where,
                       on_file, lost_words(longest_ns),
                       line.stuck.size() > 1 ? fmt::format(" ({} threads)", line.stuck.size()) : "",
                       then_clause);
  }
  const auto start =
      fmt::format("{} lost {} {}", victim_words(line, ranking), lost_words(line.lost_ns()), where);
  std::string end;
  // One delay can have begun before the run, so only more than that proves several threads.
  for (const Blame& blame : blames) longest_ns = std::max(longest_ns, blame.time.longest_ns);
  if (static_cast<double>(line.lost_ns()) > seconds * 1e9 + static_cast<double>(longest_ns))
    end = "; that is the sum of several threads";
  if (!line.stuck.empty()) {
    end += fmt::format("; {} {} still stuck", format_count(line.stuck.size(), "thread"),
                       line.stuck.size() == 1 ? "is" : "are");
  }
  if (clause.empty() || model::ratio(blamed_ns, line.lost_ns()) >= kNearlyAll)
    return start + on_file + then_clause + end;
  return fmt::format("{}, {} of it{}{} {}{}", start, lost_words(blamed_ns), on_file,
                     on_file.empty() ? "" : ",", clause, end);
}

void list_frames(std::vector<std::string>& lines, const char* title, const model::Wait& stack) {
  auto frames = model::kernel_path(stack);
  frames.resize(std::min(frames.size(), kListedFrames));
  auto user = model::user_path(stack);
  user.resize(std::min(user.size(), kListedFrames));
  frames.insert(frames.end(), user.begin(), user.end());
  if (frames.empty()) return;
  lines.insert(lines.end(), {"", title});
  for (const auto& frame : frames) lines.push_back("  " + abridged(frame));
}

void list_causes(std::vector<std::string>& lines, std::vector<Blame> blames) {
  std::ranges::stable_sort(blames, std::greater(), &Blame::share);
  lines.insert(lines.end(), {"", "Causes, with their share of the lost time and longest delay:"});
  double rest = 0;
  for (size_t i = 0; i < blames.size(); ++i) {
    if (i >= kListedCauses) {
      rest += blames[i].share;
      continue;
    }
    lines.push_back(fmt::format("  {:>5}  {:>6}  {}", format_share(blames[i].share),
                                format_ns(blames[i].time.longest_ns), blame_details(blames[i])));
  }
  if (blames.size() > kListedCauses) {
    lines.push_back(fmt::format("  {:>5}          {}", format_share(rest),
                                format_count(blames.size() - kListedCauses, "other cause")));
  }
}

}  // namespace

std::span<const TopColumn> top_columns() {
  return kTopColumns;
}

std::vector<std::string> top_name_titles(const Ranking& ranking) {
  auto titles = ranking.by;
  titles.emplace_back("call");
  return titles;
}

std::vector<std::string> top_names(const TopLine& line, const Ranking& ranking) {
  auto cells = with_short_stacks(key_cells({.key = line.key}, ranking.by.size()), ranking.by);
  cells.push_back(is_joined(line.target) ? *line.target.substitute_for
                                         : abridged(line.target.name));
  return cells;
}

std::string main_cause(const TopLine& line) {
  const model::Delays delays = line.delays();
  return delays.causes.empty() ? "" : blame_label(model::divide_blame(delays).front());
}

std::string top_cause(const TopLine& line) {
  if (line.stuck.empty()) return main_cause(line);
  return (line.stuck.size() > 1 ? format_count(line.stuck.size()) + " stuck: " : "stuck: ") +
         main_cause(line);
}

TopFinding top_finding(const TopLine& line, const Ranking& ranking,
                       const model::LatencyReport& report) {
  const model::Delays delays = delays_to_speak_of(line, report);
  const auto blames = model::divide_blame(delays);
  const auto victim = model::main_victim(delays);
  return {.text = finding_sentence(line, ranking, delays, blames, report.info.seconds),
          .cause = blames.empty() ? "" : blame_label(blames[0]),
          .next = top_command(line, ranking, report, blames.empty() ? Blame() : blames[0], victim),
          .program = top_program(line, ranking),
          .pid = victim};
}

std::string top_sentence(const TopLine& line, const Ranking& ranking,
                         const model::LatencyReport& report) {
  const model::Delays delays = delays_to_speak_of(line, report);
  return finding_sentence(line, ranking, delays, model::divide_blame(delays), report.info.seconds);
}

std::string no_finding_words(const Ranking& ranking, const model::LatencyReport& report) {
  if (!ranking.lines.empty() && std::ranges::none_of(ranking.lines, [](const TopLine& line) {
        return line.lost.has_value();
      }))
    return kNoThreadWords;
  if (report.ledger.entered == 0 && report.ledger.dropped.calls == 0 && ranking.lines.empty())
    return "No call was seen.";
  // By itself, "nothing" would read as a mistake above a line that lost much of the run.
  for (const TopLine& line : ranking.lines) {
    if (line.lost_ns() < model::kLeastSumNs ||
        static_cast<double>(line.lost_ns()) < kNotableShare * report.info.seconds * 1e9)
      break;
    const model::Delays delays = line.delays();
    const auto blames = model::divide_blame(delays);
    if (blames.empty() || model::is_routine(blames[0].holdup)) continue;
    return "Nothing is delayed for long. In short delays, " +
           finding_sentence(line, ranking, delays, blames, report.info.seconds) + '.';
  }
  return "Nothing is delayed enough to matter.";
}

std::vector<const model::Call*> stuck_calls(const model::LatencyReport& report) {
  std::vector<const model::Call*> calls;
  for (const auto& call : report.running) {
    if (call.lost_ns) calls.push_back(&call);
  }
  std::ranges::stable_sort(calls, std::greater(), &model::Call::latency_ns);
  return calls;
}

std::string stuck_words(const model::Call& call) {
  model::Delays delays;
  delays.causes[model::stuck_cause(call)].add(1, 1);
  const auto blames = model::divide_blame(delays);
  const Blame& blame = blames.front();
  const bool says_no_more = call.target.name == model::kRunqTarget &&
                            blame.holdup == model::Holdup::kCpuTaken && !blame.culprit;
  return fmt::format(
      "{} {} for {}{}{}", task_words({"task", call.comm, call.pid, call.tid}),
      call.target.name == model::kFaultTarget ? "in a page fault" : where_words(call.target),
      call.began_earlier ? "more than " : "", format_ns(call.latency_ns),
      says_no_more ? "" : ": " + blame_details(blame));
}

std::vector<std::string> top_legend(std::span<const TopLine> shown,
                                    const model::LatencyReport& report) {
  const auto shows = [&](const char* target) {
    return std::ranges::any_of(shown,
                               [&](const TopLine& line) { return line.target.name == target; });
  };
  std::vector<std::string> lines;
  if (std::ranges::any_of(shown, [](const TopLine& line) { return line.lost.has_value(); })) {
    lines.emplace_back(report.top && report.top->has_targets
                           ? "\"lost\" is the time that calls were held up, without idle waits for "
                             "input or a timer."
                           : "\"lost\" is the time that calls were held up. Calls that wait idly "
                             "for input or a timer "
                             "are left out.");
  }
  if (shows(model::kRunqTarget))
    lines.emplace_back("runq is the wait for a CPU, from a wake-up or a preemption.");
  if (shows(model::kFaultTarget))
    lines.emplace_back(
        "page_fault is one sleep in a page fault. Faults that do not sleep are not seen.");
  return lines;
}

std::optional<SubstituteWords> substitute_words(const model::LatencyReport& report) {
  std::vector<std::string> substitutes;
  std::string reason;
  for (const auto& target : report.targets) {
    if (!target.substitute_for) continue;
    substitutes.push_back(target.name + " for " + *target.substitute_for);
    if (target.substitute_reason) reason = ": " + *target.substitute_reason;
  }
  if (substitutes.empty()) return std::nullopt;
  return SubstituteWords{model::list_briefly(substitutes), reason};
}

model::Ledger top_ledger(const model::LatencyReport& report) {
  model::Ledger ledger = report.ledger;
  const auto earlier =
      static_cast<uint64_t>(std::ranges::count_if(report.running, &model::Call::began_earlier));
  ledger.carried_over += earlier;
  ledger.in_flight += earlier;
  return ledger;
}

LineExplanation explain_top_line(const TopLine& line, const Ranking& ranking,
                                 const model::LatencyReport& report) {
  if (!line.lost) return {kNoThreadWords};
  if (line.lost_ns() == 0) return {"These calls lost no time."};
  const TopFinding finding = top_finding(line, ranking, report);
  LineExplanation explanation{finding.text + '.', finding.next};
  auto& lines = explanation.details;
  const model::Delays delays = line.delays();
  const auto blames = model::divide_blame(delays);
  if (blames.empty()) {
    lines.insert(lines.end(), {"", "Short delays are sampled, and none of these was drawn."});
    return explanation;
  }
  list_causes(lines, blames);
  if (!line.stuck.empty()) lines.insert(lines.end(), {"", "Stuck now:"});
  for (size_t i = 0; i < std::min(line.stuck.size(), kListedStuckCalls); ++i)
    lines.push_back("  " + stuck_words(line.stuck[i]));
  if (line.stuck.size() > kListedStuckCalls)
    lines.push_back(fmt::format("  and {} more", line.stuck.size() - kListedStuckCalls));
  const model::Wait& wait = blames.front().main->wait;
  list_frames(lines, "The main wait is in:", wait);
  list_frames(lines, "The holder let go in:", model::holder_stack(wait));
  return explanation;
}

}  // namespace readlat::render
