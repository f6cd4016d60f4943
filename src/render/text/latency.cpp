#include "render/text/latency.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/strings.h"
#include "base/units.h"
#include "model/latency/stacks.h"
#include "render/text/calls.h"
#include "render/text/explain.h"
#include "render/text/table.h"
#include "render/words/columns.h"
#include "render/words/labels.h"
#include "render/words/next_command.h"
#include "render/words/verdict.h"

namespace readlat::render {
namespace {

using model::LatencyReport;
using Explained = model::TargetExplanations;

/// If there are more targets than this, they share one title.
constexpr size_t kMaxTitles = 4;
/// The same above a verdict, which has to end within the first 12 lines.
constexpr size_t kMaxTitlesAboveVerdict = 3;
/// This many targets get the evidence under their verdict. The others get only the verdict.
constexpr size_t kMaxExplained = 3;
constexpr size_t kWidestName = 32;
constexpr uint64_t kLongWaitNs = 8'192'000;

std::string emphasised(const std::string& text, const Style& style) {
  return style.colour ? "\x1b[1m" + text + "\x1b[0m" : text;
}

std::string title(const std::string& subject, const model::Histogram& calls,
                  const model::RunInfo& info, const Style& style) {
  return emphasised(fmt::format("{}: {} in {}", subject, format_count(calls.count(), "call"),
                                format_seconds(info.seconds)),
                    style) +
         '\n';
}

std::string family_subject(const std::vector<model::Target>& targets) {
  std::set<std::string> backends;
  size_t substitutes = 0;
  std::string reason;
  for (const auto& target : targets) {
    backends.insert(target.backend);
    substitutes += target.substitute_for ? 1 : 0;
    reason = target.substitute_reason.value_or(reason);
  }
  std::string how = join({backends.begin(), backends.end()}, ", ");
  if (substitutes > 0)
    how += fmt::format("; {}: {}", format_count(substitutes, "substitute"), reason);
  return fmt::format("{} ({})", format_count(targets.size(), "target"), how);
}

bool is_explained(const LatencyReport& report) {
  return std::ranges::any_of(report.rows,
                             [](const RowEntry& row) { return row.second.breakdown.has_value(); });
}

bool shares_title(const LatencyReport& report) {
  const size_t count = report.targets.size();
  return count > kMaxTitles || (count > kMaxTitlesAboveVerdict && is_explained(report));
}

std::string titles(const LatencyReport& report, const Explained& explained, const Style& style) {
  if (shares_title(report)) {
    return title(family_subject(report.targets), report.total(), report.info, style);
  }
  std::string text;
  auto targets = report.targets;
  std::ranges::stable_sort(targets, {}, [&](const model::Target& target) {
    return std::ranges::find(explained, target.substitute_for.value_or(target.name),
                             &model::TargetExplanation::name);
  });
  for (const auto& target : targets) {
    const auto calls = report.total(&target);
    text += title(target_title(target), calls, report.info, style);
    if (!calls.empty()) text += percentiles_line(calls) + '\n';
  }
  return text;
}

std::optional<size_t> stack_position(const LatencyReport& report) {
  const auto found = std::ranges::find(report.by, "stack");
  return found == report.by.end() ? std::nullopt : std::optional<size_t>(found - report.by.begin());
}

/// A line for each frame of a row's stack, from the leaf on.
std::string stack_text(const model::RowId& id, const LatencyReport& report) {
  const auto position = stack_position(report);
  const auto key =
      position && !id.has_given_up(*position) ? model::key_text(id.key[*position]) : std::nullopt;
  std::string text;
  if (!key) return text;
  for (const auto& frame : model::frames_of(*key)) text += "    " + frame.name + '\n';
  return text;
}

/// The cells that name a row: its target, if `with_target`, and the values of its key.
std::vector<std::string> row_names(const model::RowId& id, const LatencyReport& report,
                                   bool with_target) {
  auto cells = key_words(id, report.by);
  if (const auto position = stack_position(report))
    cells[*position] = short_stack(cells[*position]);
  if (!with_target) return cells;
  const bool unexplained = id.target.substitute_for && shares_title(report);
  cells.insert(cells.begin(),
               id.target.name + (unexplained ? " (for " + *id.target.substitute_for + ")" : ""));
  return cells;
}

std::string table(const LatencyReport& report, const Explained& targets,
                  const std::vector<const RowEntry*>& rows, bool with_target) {
  const auto figures = row_columns(rows, report, targets);
  std::vector<Table::Column> columns;
  if (with_target) columns.push_back({"target", kLeft});
  for (const auto& name : report.by) columns.push_back({name, kLeft});
  for (const auto& column : figures) columns.push_back({column.id});
  Table table(columns);
  for (const RowEntry* row : rows) {
    auto cells = row_names(row->first, report, with_target);
    for (const auto& column : figures)
      cells.push_back(column.figure(row->second).value_or(Figure{.text = "-"}).text);
    table.add(std::move(cells));
  }
  table.move_wide_columns_last(kWidestName);
  return table.text();
}

std::string titled_chart(const std::vector<std::string>& names, const model::Histogram& calls,
                         const Style& style) {
  std::string heading;
  if (style.unit != ChartUnit::kNatural) {
    heading = fmt::format("@{}{}:\n", style.unit == ChartUnit::kMicroseconds ? "us" : "ms",
                          names.empty() ? "" : "[" + join(names, ", ") + "]");
  } else if (!names.empty()) {
    heading = emphasised(join(names, ", ") + ": " + format_count(calls.count(), "call"), style) +
              '\n' + percentiles_line(calls) + '\n';
  }
  return '\n' + heading + chart(calls, style.unit, style.colour);
}

std::string row_verdict_text(const RowEntry& row, const std::string& name,
                             const Explained& targets) {
  const auto target = std::ranges::find_if(
      targets, [&](const auto& each) { return std::ranges::count(each.rows, &row) > 0; });
  if (target == targets.end()) return "";
  const auto words = row_verdict(
      model::explain(*row.second.breakdown, target->explanation.asked, row.first.target), *target);
  return words.empty() ? "" : wrapped(name + ": " + words);
}

std::string rows_text(const LatencyReport& report, const Explained& targets, const Style& style) {
  auto rows = rows_with_calls(report);
  if (rows.empty()) return "";
  const bool with_target =
      shares_title(report) || std::ranges::any_of(rows, [&](const RowEntry* row) {
        return row->first.target != report.targets.front();
      });
  if (!with_target && report.by.empty()) {
    return (has_events(rows[0]) ? '\n' + table(report, targets, rows, false) : "") +
           titled_chart({}, rows[0]->second.latency, style);
  }

  const size_t hidden = rows.size() - std::min(rows.size(), style.top);
  rows.resize(rows.size() - hidden);
  std::string text = '\n' + table(report, targets, rows, with_target);
  if (hidden > 0) text += fmt::format("... and {} (see --top)\n", format_count(hidden, "more row"));
  for (const RowEntry* row : rows) {
    const auto names = row_names(row->first, report, with_target);
    text += titled_chart(names, row->second.latency, style) + stack_text(row->first, report);
    if (report.by.empty() || rows.size() + hidden == 1) continue;
    text += row_verdict_text(*row, join(names, ", "), targets);
  }
  return text;
}

std::string explanations_text(const LatencyReport& report, const Explained& targets,
                              const Style& style) {
  const bool named = targets.size() > 1;
  std::string text;
  size_t shown = 0;
  for (const auto& target : targets) {
    const auto notes = verdict_notes(target, report);
    if (named && target.latency.empty() && notes.empty()) continue;
    if (++shown > style.top) break;
    auto words = wrapped((named ? target.name + ": " : "") + verdict(target));
    words.pop_back();
    text += '\n' + emphasised(words, style) + '\n';
    for (const auto& note : notes) text += wrapped(note);
    if (const auto next = report.next_runs.find(target.name); next != report.next_runs.end())
      text += fmt::format("{}:\n  {}\n", next->second.purpose, whole_command(next->second));
    if (shown <= kMaxExplained) text += evidence_text(target.explanation);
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

std::string idle_hint(const LatencyReport& report) {
  if (report.info.scope != model::Scope::kTotal || !is_plain_vfs_read(report)) return "";
  const auto calls = report.total();
  const model::Bucket first_long = model::bucket_for(kLongWaitNs);
  if (calls.empty() || calls.buckets.rbegin()->first < first_long) return "";
  uint64_t short_ns = 0;
  for (const auto& [bucket, count] : calls.buckets) {
    if (bucket < first_long) short_ns += count * model::bucket_max(bucket);
  }
  if (short_ns >= calls.sum_ns / 2) return "";
  return "Most of the time is in long waits, which may be idle pipes or sockets: try --by "
         "filetype.\n";
}

}  // namespace

std::string latency_text(const model::LatencyReport& report, const Style& style) {
  std::string text;
  if (style.time_of_day) {
    text =
        format_time_of_day(report.info.start_ms + std::llround(report.info.seconds * 1000)) + '\n';
  }
  const auto explained = model::explain_targets(report);
  text += titles(report, explained, style) + explanations_text(report, explained, style) +
          rows_text(report, explained, style) + slowest_text(report, explained) +
          running_text(report) + '\n' + ledger_line(report.ledger) + '\n';
  for (const auto& line : omissions(report)) text += line + '\n';
  return style.hint ? text + idle_hint(report) : text;
}

}  // namespace readlat::render
