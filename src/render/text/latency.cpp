#include "render/text/latency.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/shell_word.h"
#include "base/units.h"
#include "render/text/calls.h"
#include "render/text/delays.h"
#include "render/text/explain.h"
#include "render/text/row_details.h"
#include "render/text/titles.h"
#include "render/words/labels.h"
#include "render/words/next_command.h"
#include "render/words/substitutes.h"
#include "render/words/verdict.h"

namespace readlat::render {
namespace {

using model::LatencyReport;

/// This many targets get the evidence under their verdict. The others get only the verdict.
constexpr size_t kMaxExplained = 3;
constexpr uint64_t kLongWaitNs = 8'192'000;
/// A terminal needs a line above a report, for "Total:" or a saved run's host, and one below it for
/// the prompt.
constexpr size_t kLinesAroundReport = 2;

std::string verdict_text(const model::TargetExplanation& target, bool named, const Style& style) {
  auto words = wrapped((named ? target.name + ": " : "") + verdict(target), 0, style.width());
  words.pop_back();
  return '\n' + emphasised(words, style) + '\n';
}

std::string explanations_text(const LatencyReport& report, const model::TargetExplanations& targets,
                              const Style& style) {
  const bool named = targets.size() > 1;
  std::string text;
  size_t shown = 0;
  for (const auto& target : targets) {
    const auto notes = verdict_notes(target, report);
    if (named && target.latency.empty() && notes.empty()) continue;
    if (++shown > style.top) break;
    text += verdict_text(target, named, style);
    for (const auto& note : notes) text += wrapped(note, 0, style.width());
    if (const auto next = report.next_runs.find(target.name); next != report.next_runs.end()) {
      text += fitted_line(next->second.purpose + ':', style) +
              shell_lines(whole_command(next->second), style.width());
    }
    if (shown <= kMaxExplained) text += evidence_text(target.explanation, style.width());
  }
  return text;
}

/// Whether the report times vfs_read, and has nothing that tells a disk from an idle pipe.
bool is_plain_vfs_read(const LatencyReport& report) {
  const auto is_vfs_read = [](const model::Target& target) {
    return target.substitute_for.value_or(target.name) == "vfs_read";
  };
  const auto tells_files_apart = [](const std::string& key) {
    return key == "file" || key == "filetype" || key == "fs";
  };
  return std::ranges::all_of(report.targets, is_vfs_read) &&
         std::ranges::none_of(report.by, tells_files_apart) && !is_explained(report);
}

std::string idle_hint(const LatencyReport& report, const Style& style) {
  if (report.info.scope != model::Scope::kTotal || !is_plain_vfs_read(report)) return "";
  const auto calls = report.total();
  const model::Bucket first_long = model::bucket_for(kLongWaitNs);
  if (calls.empty() || calls.buckets.rbegin()->first < first_long) return "";
  uint64_t short_ns = 0;
  for (const auto& [bucket, count] : calls.buckets) {
    if (bucket < first_long) short_ns += count * model::bucket_max(bucket);
  }
  if (short_ns >= calls.sum_ns / 2) return "";
  return fitted_line(
      "Most of the time is in long waits, which may be idle pipes or sockets: try --by filetype.",
      style);
}

std::string closing_lines(const LatencyReport& report, const Style& style) {
  std::string text = '\n' + fitted_line(ledger_line(report.ledger), style);
  for (const auto& line : omissions(report)) text += fitted_line(line, style);
  return style.hint ? text + idle_hint(report, style) : text;
}

/// The sections of a report, which can be put together with more or fewer charts.
class Sections {
 public:
  Sections(const LatencyReport& report, const Style& style)
      : style_(style),
        explained_(model::explain_targets(report)),
        shown_(shown_rows(report, explained_, style)),
        details_(shown_),
        titles_(titles(report, explained_, style)),
        explanations_(explanations_text(report, explained_, style)),
        calls_(slowest_text(report, explained_, style.width()) +
               running_text(report, style.width())),
        closing_(closing_lines(report, style)) {
    const int64_t end_ms = report.info.start_ms + std::llround(report.info.seconds * 1000);
    if (style.time_of_day) titles_.insert(0, format_time_of_day(end_ms) + '\n');
    if (const auto lines = cpu_holder_lines(report); !lines.empty()) holders_ = '\n' + lines;
  }

  std::string text() const {
    size_t charts = details_.max_charts();
    if (!style_.terminal) return in_order(charts);
    // A run without rows to compare is made for its chart, unless it has more to tell.
    const bool is_only_chart = !shown_.are_named() && explanations_.empty() && calls_.empty();
    const size_t fewest = style_.charts || is_only_chart ? charts : 0;
    while (charts > fewest && !fits(in_order(charts))) --charts;
    const auto text = in_order(charts);
    return fits(text) || is_only_chart ? text : with_table_last(charts);
  }

 private:
  bool fits(const std::string& text) const {
    return style_.terminal->lines_of(text) + kLinesAroundReport <= style_.terminal->lines;
  }

  std::string table(size_t charts) const {
    if (shown_.rows.empty()) return "";
    const bool replaces_chart = style_.terminal && charts == 0;
    const bool needed = shown_.are_named() || has_events(shown_.rows.front()) || replaces_chart;
    return needed ? '\n' + row_table(shown_) : "";
  }

  std::string in_order(size_t charts) const {
    return titles_ + explanations_ + holders_ + table(charts) + details_.text(charts) + calls_ +
           closing_;
  }

  /// For a report that is taller than the terminal. Its end stays in view, so the table goes there,
  /// and the first verdict once more if it would scroll away.
  std::string with_table_last(size_t charts) const {
    const auto end = holders_ + table(charts);
    const auto body = explanations_ + details_.text(charts) + calls_ + end;
    std::string again;
    if (!explanations_.empty() && !fits(body + closing_))
      again = verdict_text(explained_.front(), explained_.size() > 1, style_);
    return titles_ + body + (fits(end + again + closing_) ? again : "") + closing_;
  }

  const Style& style_;
  model::TargetExplanations explained_;
  ShownRows shown_;
  RowDetails details_;
  std::string titles_;
  std::string explanations_;
  std::string holders_;
  std::string calls_;
  std::string closing_;
};

}  // namespace

std::string latency_text(const model::LatencyReport& report, const Style& style) {
  const auto joined = style.terminal ? with_substitutes_joined(report) : std::nullopt;
  return Sections(joined ? *joined : report, style).text();
}

}  // namespace readlat::render
