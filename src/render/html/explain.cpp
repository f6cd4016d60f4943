#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "base/units.h"
#include "model/explain/explanation.h"
#include "model/explain/locks.h"
#include "render/html/causes.h"
#include "render/html/parts.h"
#include "render/html/sections.h"
#include "render/words/labels.h"
#include "render/words/next_command.h"
#include "render/words/phrases.h"
#include "render/words/verdict.h"

namespace readlat::render::html {
namespace {

using model::Activity;
using model::CallSet;
using model::Explanation;

constexpr size_t kMaxVerdicts = 50;
constexpr size_t kMaxWithEvidence = 10;
constexpr size_t kMaxWaits = 12;
/// This many rows, those with the most time, are looked at for a verdict of their own.
constexpr size_t kMaxRowVerdicts = 50;
/// A wait with less of the time gets no line, and a narrower part of a bar has no figure on it.
constexpr double kLeastListedWait = 0.01;
constexpr double kLeastLabelledPart = 0.15;

std::string split_bar(const char* label, const CallSet& calls) {
  std::string parts;
  for (size_t i = 0; i < model::kActivities; ++i) {
    const double share = model::ratio(calls.ns.at(i), calls.total_ns());
    if (share == 0) continue;
    parts += fmt::format(R"(<span class="a{}" style="width:{:.2f}%">{}</span>)", i, share * 100,
                         share < kLeastLabelledPart ? "" : escape(format_share(share)));
  }
  return fmt::format(
      R"(<p class="side"><b>{}</b> {} of {} on average</p><div class="split">{}</div>)", label,
      format_count(calls.count, "call"), format_ns(calls.mean_ns()), parts);
}

Cell mean_cell(const model::Mean& mean) {
  return mean.value() ? number_cell(*mean.value(), format_mean(mean)) : missing_cell();
}

std::string per_call_table(const Explanation& it, const CallSet& last, const char* name) {
  Table table({"per call"}, {"typical", name, "share"});
  const auto add = [&](const std::string& label, const auto& cell, Cell share = missing_cell("")) {
    table.add({text_cell(label), cell(it.typical), cell(last), std::move(share)});
  };
  add("latency", [](const CallSet& calls) {
    return calls.count == 0 ? missing_cell() : time_cell(calls.mean_ns());
  });
  for (size_t i = 0; i < model::kActivities; ++i) {
    const auto time = [i](const CallSet& calls) {
      if (calls.count == 0) return missing_cell();
      const uint64_t ns = calls.per_call(calls.ns.at(i));
      return ns > 0 ? time_cell(ns) : number_cell(0, calls.ns.at(i) > 0 ? "<1ns" : "0");
    };
    const double share = model::ratio(last.ns.at(i), last.total_ns());
    add(activity_label(static_cast<Activity>(i)), time, number_cell(share, format_share(share)));
  }
  add("context switches", [](const CallSet& calls) { return mean_cell(calls.context_switches); });
  add("page faults", [](const CallSet& calls) { return mean_cell(calls.page_faults); });
  for (const auto& counter : it.all.counters) {
    add(counter.first, [&](const CallSet& calls) {
      const auto found = calls.counters.find(counter.first);
      return found == calls.counters.end() ? missing_cell() : mean_cell(found->second);
    });
  }
  if (it.all.bytes_asked.value()) {
    add("bytes asked for", [](const CallSet& calls) {
      const auto bytes = calls.bytes_asked.value();
      return bytes ? number_cell(*bytes, format_bytes(*bytes)) : missing_cell();
    });
  }
  return table.html();
}

std::string split_figure(const Explanation& it) {
  const bool with_tail = it.finding != model::Finding::kTooFewCalls && it.tail.count > 0;
  const CallSet& last = with_tail ? it.tail : it.all;
  const char* name = with_tail ? "tail" : "all";
  std::string legend;
  for (size_t i = 0; i < model::kActivities; ++i) {
    legend += fmt::format(R"(<span><i class="a{}"></i> {}</span>)", i,
                          activity_label(static_cast<Activity>(i)));
  }
  return fmt::format(R"(<div class="halves"><div>{}{}<p class="legend">{}</p></div>{}</div>)",
                     split_bar("typical", it.typical), split_bar(name, last), legend,
                     per_call_table(it, last, name));
}

/// Joins the waits that differ only in the ids of their tasks.
CallSet alike_waits(const CallSet& calls) {
  std::map<model::Wait, std::pair<uint64_t, model::TaskTally>> sums;
  for (const auto& [wait, ns] : calls.waits) {
    // Where a thread was preempted says nothing; who had the CPU does.
    model::Wait alike = wait.activity == Activity::kRunqueue
                            ? model::Wait{.activity = wait.activity, .cgroup = wait.cgroup}
                            : wait;
    alike.waker = {
        .kind = wait.waker.kind, .name = wait.waker.name, .realtime = wait.waker.realtime};
    if (alike.holder) {
      alike.holder->task = {wait.holder->task.kind, wait.holder->task.name};
      alike.waker = alike.holder->task;
    }
    auto& [sum, wakers] = sums[alike];
    sum += ns;
    wakers.add(wait.holder ? wait.holder->task : wait.waker, ns);
  }
  CallSet joined;
  for (const auto& [alike, sum] : sums) {
    model::Wait wait = alike;
    wait.waker = sum.second.with_main_ids(wait.waker);
    if (wait.holder) wait.holder->task = wait.waker;
    joined.waits[wait] = sum.first;
  }
  return joined;
}

std::string waits_figure(const Explanation& it) {
  const CallSet& calls = it.subject();
  std::string markup;
  size_t shown = 0;
  for (const auto& [wait, ns] : alike_waits(calls).ranked_waits()) {
    const double share = model::ratio(ns, calls.total_ns());
    if (share < kLeastListedWait || shown == kMaxWaits) break;
    markup += wait_details(wait, format_share(share) + ": ", shown++ == 0);
  }
  if (markup.empty()) return "";
  return figure(&calls == &it.tail ? "Where the tail waited" : "Where the calls waited", markup,
                "");
}

std::string humps_figure(const Explanation& it) {
  if (it.humps.size() < 2) return "";
  Table table({}, {"latency", "calls", "total"}, {"mostly"});
  for (const auto& hump : it.humps) {
    table.add({number_cell(static_cast<double>(hump.from_ns), range_phrase(hump)),
               count_cell(hump.count), time_cell(hump.total_ns()),
               text_cell(hump_phrase(hump, it.typical))});
  }
  return figure("The histogram's humps", table.html(), "");
}

std::string row_verdicts_figure(const model::TargetExplanation& target,
                                const model::LatencyReport& report) {
  if (report.by.empty() || target.rows.size() < 2) return "";
  auto rows = target.rows;
  std::ranges::stable_sort(rows, std::greater(),
                           [](auto* row) { return row->second.latency.sum_ns; });
  rows.resize(std::min(rows.size(), kMaxRowVerdicts));
  std::string markup;
  for (const auto* entry : rows) {
    const auto& [id, row] = *entry;
    if (!row.breakdown) continue;
    const auto words =
        row_verdict(model::explain(*row.breakdown, target.explanation.asked, id.target), target);
    if (words.empty()) continue;
    const auto name = join(with_short_stacks(key_words(id, report.by), report.by), ", ");
    markup += "<div class=\"wait\">" + element("b", name + ": ") + escape(words) + "</div>";
  }
  return markup.empty() ? "" : figure("The tails of single rows", markup, "");
}

std::string verdict_markup(const model::TargetExplanation& target, bool named,
                           const model::LatencyReport& report) {
  const auto notes = verdict_notes(target, report);
  if (named && target.latency.empty() && notes.empty()) return "";
  auto markup = element("strong", (named ? target.name + ": " : "") + verdict(target));
  for (const auto& note : notes) markup += element("p", note);
  if (const auto next = next_command(target, report)) {
    markup += "<p>" + escape(report.next_runs.at(target.name).purpose) + ": " +
              element("code", *next) + "</p>";
  }
  return markup;
}

}  // namespace

std::string wait_details(const model::Wait& wait, const std::string& prefix, bool open) {
  return stack_details(prefix + wait_phrase(wait), wait, open);
}

Explained explain_sections(const model::LatencyReport& report,
                           const model::TargetExplanations& targets) {
  Explained sections;
  for (size_t i = 0; i < std::min(targets.size(), kMaxVerdicts); ++i) {
    const auto& target = targets[i];
    const auto& it = target.explanation;
    sections.verdicts += verdict_markup(target, targets.size() > 1, report);
    if (i >= kMaxWithEvidence || it.all.count == 0) continue;
    sections.evidence +=
        section("Where the time went", target.name,
                split_figure(it) + tree_figures(target, report) + standouts_figure(it) +
                    locks_figure(it.subject()) + waits_figure(it) + humps_figure(it) +
                    row_verdicts_figure(target, report));
  }
  if (targets.size() > kMaxVerdicts) {
    sections.verdicts += element("p", "--format json has the verdicts of all " +
                                          format_count(targets.size(), "target") + '.');
  }
  if (!sections.verdicts.empty())
    sections.verdicts = "<section class=\"verdict\">" + sections.verdicts + "</section>\n";
  return sections;
}

}  // namespace readlat::render::html
