#include "render/text/latency.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/escape.h"
#include "base/units.h"
#include "render/text/calls.h"
#include "render/text/explain.h"
#include "render/text/table.h"
#include "render/words/labels.h"
#include "render/words/verdict.h"

namespace readlat::render {
namespace {

using model::LatencyReport;
using Entry = LatencyReport::Rows::value_type;

/// More targets than this share one title.
constexpr size_t kMaxTitles = 4;
/// Other targets get their verdict alone.
constexpr size_t kMaxExplained = 3;
constexpr size_t kWidestName = 32;
constexpr uint64_t kLongWaitNs = 8'192'000;

std::string emphasised(const std::string& text, const Style& style) {
  return style.colour ? "\x1b[1m" + text + "\x1b[0m" : text;
}

std::string joined(const std::vector<std::string>& cells) {
  std::string text;
  for (size_t i = 0; i < cells.size(); ++i) text += (i > 0 ? ", " : "") + cells[i];
  return text;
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
  std::string how = joined({backends.begin(), backends.end()});
  if (substitutes > 0)
    how += fmt::format("; {}: {}", format_count(substitutes, "substitute"), reason);
  return fmt::format("{} ({})", format_count(targets.size(), "target"), how);
}

std::string titles(const LatencyReport& report, const Style& style) {
  if (report.targets.size() > kMaxTitles) {
    return title(family_subject(report.targets), report.total(), report.info, style);
  }
  std::string text;
  for (const auto& target : report.targets) {
    const auto calls = report.total(&target);
    text += title(target_title(target), calls, report.info, style);
    if (!calls.empty()) text += percentiles_line(calls) + '\n';
  }
  return text;
}

/// The target, where that tells rows apart, and the key.
std::vector<std::string> row_names(const model::RowId& id, const LatencyReport& report,
                                   bool with_target) {
  auto cells = key_cells(id, report.by.size());
  if (!with_target) return cells;
  const bool unexplained = id.target.substitute_for && report.targets.size() > kMaxTitles;
  cells.insert(cells.begin(),
               id.target.name + (unexplained ? " (for " + *id.target.substitute_for + ")" : ""));
  return cells;
}

/// Moves the columns of long names to the end, where they push no figure off the screen.
std::string laid_out(const std::vector<Table::Column>& columns,
                     const std::vector<std::vector<std::string>>& lines) {
  std::vector<size_t> order(columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](size_t column) {
    return std::ranges::all_of(
        lines, [&](const auto& cells) { return count_characters(cells[column]) <= kWidestName; });
  });
  const auto reordered = [&](const auto& items) {
    auto result = items;
    for (size_t i = 0; i < order.size(); ++i) result[i] = items[order[i]];
    return result;
  };
  Table table(reordered(columns));
  for (const auto& cells : lines) table.add(reordered(cells));
  return table.text();
}

std::string table(const LatencyReport& report, const std::vector<const Entry*>& rows,
                  bool with_target) {
  const bool with_self = std::ranges::any_of(rows, [](const Entry* row) {
    return row->second.self_ns && *row->second.self_ns < row->second.latency.sum_ns;
  });
  const bool with_bytes =
      std::ranges::any_of(rows, [](const Entry* row) { return row->second.bytes.has_value(); });
  std::vector<Table::Column> columns;
  if (with_target) columns.push_back({"target", kLeft});
  for (const auto& name : report.by) columns.push_back({name, kLeft});
  columns.insert(columns.end(), {{"calls"}, {"total"}});
  if (with_self) columns.push_back({"self"});
  columns.insert(columns.end(), {{"p50"}, {"p99"}, {"max"}, {"of tail"}});
  if (with_bytes) columns.insert(columns.end(), {{"bytes"}, {"speed"}});

  const auto all = report.total();
  const model::Bucket p99 = all.percentile_bucket(0.99).value_or(0);
  const auto tail = static_cast<double>(all.count_above(p99));
  std::vector<std::vector<std::string>> lines;
  for (const Entry* entry : rows) {
    const auto& [id, row] = *entry;
    const auto& calls = row.latency;
    auto& cells = lines.emplace_back(row_names(id, report, with_target));
    cells.insert(cells.end(), {format_count(calls.count()), format_ns(calls.sum_ns)});
    if (with_self) cells.push_back(row.self_ns ? format_ns(*row.self_ns) : "-");
    cells.insert(
        cells.end(),
        {format_ns(*calls.percentile_ns(0.5)), format_ns(*calls.percentile_ns(0.99)),
         format_ns(calls.max_ns),
         tail > 0 ? format_share(static_cast<double>(calls.count_above(p99)) / tail) : "-"});
    if (!with_bytes) continue;
    const auto speed = row.bytes_per_second();
    cells.insert(cells.end(), {row.bytes ? format_bytes(static_cast<double>(*row.bytes)) : "-",
                               speed ? format_bytes(*speed) + "/s" : "-"});
  }
  return laid_out(columns, lines);
}

std::string titled_chart(const std::vector<std::string>& names, const model::Histogram& calls,
                         const Style& style) {
  std::string heading;
  if (style.unit != ChartUnit::kNatural) {
    heading = fmt::format("@{}{}:\n", style.unit == ChartUnit::kMicroseconds ? "us" : "ms",
                          names.empty() ? "" : "[" + joined(names) + "]");
  } else if (!names.empty()) {
    heading = emphasised(joined(names) + ": " + format_count(calls.count(), "call"), style) + '\n' +
              percentiles_line(calls) + '\n';
  }
  return '\n' + heading + chart(calls, style.unit, style.colour);
}

/// Nothing for a row without a tail.
std::string row_verdict(const Entry& row, const std::string& name, const model::Tail& tail) {
  if (!row.second.breakdown) return "";
  const auto explanation = model::explain(*row.second.breakdown, tail);
  if (explanation.finding <= model::Finding::kNoTail) return "";
  return wrapped(name + ": " + verdict(explanation, row.first.target.name));
}

std::string rows_text(const LatencyReport& report, const Style& style) {
  auto rows = report.ranked();
  std::erase_if(rows, [](const Entry* row) { return row->second.latency.empty(); });
  if (rows.empty()) return "";
  const bool with_target =
      report.targets.size() > kMaxTitles || std::ranges::any_of(rows, [&](const Entry* row) {
        return row->first.target != report.targets.front();
      });
  if (!with_target && report.by.empty()) return titled_chart({}, rows[0]->second.latency, style);

  const size_t hidden = rows.size() - std::min(rows.size(), style.top);
  rows.resize(rows.size() - hidden);
  std::string text = '\n' + table(report, rows, with_target);
  if (hidden > 0) text += fmt::format("... and {} (see --top)\n", format_count(hidden, "more row"));
  for (const Entry* row : rows) {
    text += titled_chart(row_names(row->first, report, with_target), row->second.latency, style);
    if (report.by.empty() || rows.size() + hidden == 1) continue;
    text += row_verdict(*row, joined(row_names(row->first, report, with_target)), report.tail);
  }
  return text;
}

std::string explanations_text(const LatencyReport& report, const Style& style) {
  auto targets = model::explain_targets(report);
  const bool named = targets.size() > 1;
  std::string text;
  size_t shown = 0;
  for (const auto& target : targets) {
    const auto notes = verdict_notes(target, report);
    if (named && target.latency.empty() && notes.empty()) continue;
    if (++shown > style.top) break;
    auto words = wrapped((named ? target.name + ": " : "") + verdict(target, report));
    words.pop_back();
    text += '\n' + emphasised(words, style) + '\n';
    for (const auto& note : notes) text += wrapped(note);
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
         std::ranges::none_of(report.by, tells_files_apart) &&
         std::ranges::none_of(report.rows,
                              [](const Entry& row) { return row.second.breakdown.has_value(); });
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
  text += titles(report, style) + explanations_text(report, style) + rows_text(report, style) +
          slowest_text(report) + running_text(report) + '\n' + ledger_line(report.ledger) + '\n';
  for (const auto& line : omissions(report)) text += line + '\n';
  return style.hint ? text + idle_hint(report) : text;
}

}  // namespace readlat::render
