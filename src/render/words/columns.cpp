#include "render/words/columns.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "model/explain/explanation.h"
#include "render/words/labels.h"
#include "render/words/phrases.h"

namespace readlat::render {
namespace {

using model::Row;
using MaybeFigure = std::optional<Figure>;

constexpr const char* kPerCall = "/call";
constexpr const char* kCoverageColumn = "events counted in";

MaybeFigure calls_figure(const Row& row) {
  const uint64_t count = row.latency.count();
  return Figure{static_cast<double>(count), format_count(count) + (row.partial ? "+" : "")};
}

MaybeFigure time_figure(std::optional<uint64_t> ns, std::optional<double> share = {}) {
  return ns ? MaybeFigure({static_cast<double>(*ns), format_ns(*ns), share}) : std::nullopt;
}

MaybeFigure bytes_figure(std::optional<double> bytes, const char* suffix = "") {
  return bytes ? MaybeFigure({*bytes, format_bytes(*bytes) + suffix}) : std::nullopt;
}

MaybeFigure share_figure(uint64_t part, uint64_t whole, const char* suffix = "") {
  const double share = std::min(model::ratio(part, whole), 1.0);
  return whole > 0 ? MaybeFigure({share, format_share(share) + suffix, share}) : std::nullopt;
}

MaybeFigure mean_per_call(const Row& row, const std::string& event) {
  model::Mean mean;
  if (row.events) mean.add(model::count_of(row.events->sums, event), row.events->calls);
  return mean.value() ? MaybeFigure({*mean.value(), format_mean(mean)}) : std::nullopt;
}

MaybeFigure events_coverage(const Row& row) {
  if (!row.events) return std::nullopt;
  return share_figure(row.events->calls, row.latency.count(), " of calls");
}

bool has_nested_calls(const Row& row) {
  return row.self_ns && *row.self_ns < row.latency.sum_ns;
}

bool has_bytes(const Row& row) {
  return row.bytes.has_value();
}

bool events_miss_calls(const Row& row) {
  return row.events && row.events->calls < row.latency.count();
}

/// Each row's share of the tail that its target's verdict is about. That would be all of it where
/// several targets have one row each, so those are set against the overall p99, as without
/// verdicts.
RowColumn tail_column(const model::LatencyReport& report, const model::TargetExplanations& targets,
                      const model::Histogram& all) {
  if (targets.empty() || (targets.size() > 1 && report.by.empty())) {
    const model::Bucket p99 = all.percentile_bucket(0.99).value_or(0);
    const uint64_t tail = all.count_above(p99);
    return {
        .id = kTailColumn,
        .figure = [=](const Row& row) { return share_figure(row.latency.count_above(p99), tail); },
        .meaning = fmt::format("the row's share of the {} above the overall p99 ({}).",
                               format_count(tail, "call"),
                               format_ns(all.percentile_ns(0.99).value_or(0)))};
  }
  std::map<const Row*, MaybeFigure> shares;
  for (const auto& target : targets) {
    for (const RowEntry* row : target.rows) {
      uint64_t calls = 0;
      for (const auto& [id, cell] : row->second.breakdown->cells)
        calls += target.explanation.in_tail(id) ? cell.count : 0;
      shares[&row->second] = share_figure(calls, target.explanation.tail.count);
    }
  }
  return {.id = kTailColumn,
          .figure =
              [shares = std::move(shares)](const Row& row) {
                return shares.contains(&row) ? shares.at(&row) : std::nullopt;
              },
          .meaning = "the row's share of the slowest calls, which the verdict is about."};
}

}  // namespace

std::vector<const RowEntry*> rows_with_calls(const model::LatencyReport& report) {
  auto rows = report.ranked();
  std::erase_if(rows, [](const RowEntry* row) { return row->second.latency.empty(); });
  const auto lock = static_cast<size_t>(std::ranges::find(report.by, "lock") - report.by.begin());
  std::ranges::stable_partition(rows, [lock](const RowEntry* row) {
    return row->first.has_given_up(lock) || model::key_text(row->first.key[lock]).has_value();
  });
  return rows;
}

bool is_event_column(const std::string& id) {
  return id.ends_with(kPerCall) || id == kCoverageColumn;
}

bool has_events(const RowEntry* row) {
  return row->second.events.has_value();
}

std::vector<RowColumn> row_columns(const std::vector<const RowEntry*>& rows,
                                   const model::LatencyReport& report,
                                   const model::TargetExplanations& explained) {
  const auto all = report.total();
  const uint64_t all_ns = all.sum_ns;
  std::vector<RowColumn> columns{
      {"calls", calls_figure},
      {"total",
       [=](const Row& row) {
         return time_figure(row.latency.sum_ns, model::ratio(row.latency.sum_ns, all_ns));
       }},
      {"self", [](const Row& row) { return time_figure(row.self_ns); }, has_nested_calls},
      {"p50", [](const Row& row) { return time_figure(row.latency.percentile_ns(0.5)); }},
      {"p99", [](const Row& row) { return time_figure(row.latency.percentile_ns(0.99)); }},
      {"max", [](const Row& row) { return time_figure(row.latency.max_ns); }},
      tail_column(report, explained, all),
      {"bytes", [](const Row& row) { return bytes_figure(row.bytes); }, has_bytes},
      {"speed", [](const Row& row) { return bytes_figure(row.bytes_per_second(), "/s"); },
       has_bytes}};

  model::EventCounts events;
  for (const RowEntry* row : rows) {
    if (const auto& own = row->second.events) events.insert(own->sums.begin(), own->sums.end());
  }
  for (const auto& event : events) {
    columns.push_back({event.first + kPerCall,
                       [name = event.first](const Row& row) { return mean_per_call(row, name); }});
  }
  columns.push_back({kCoverageColumn, events_coverage, events_miss_calls});

  std::erase_if(columns, [&](const RowColumn& column) {
    return column.needed_by && std::ranges::none_of(rows, column.needed_by, &RowEntry::second);
  });
  return columns;
}

SlowestCalls slowest_calls(const model::LatencyReport& report,
                           const model::TargetExplanations& explained) {
  const auto leaves_out = [](const auto& target) { return target.explanation.set_aside.count > 0; };
  if (!report.slowest_not_idle.empty() && std::ranges::any_of(explained, leaves_out))
    return {"The slowest calls that were not idle", report.slowest_not_idle};
  return {"The slowest calls", report.slowest};
}

void CallColumns::add(const model::Call& call) {
  for (const auto& [event, count] : call.events) events.insert(event);
  for (const auto& [name, value] : call.values) {
    if (std::ranges::count(values, name) == 0) values.push_back(name);
  }
}

CallColumns columns_of(const std::vector<model::Call>& calls) {
  CallColumns columns;
  for (const auto& call : calls) columns.add(call);
  return columns;
}

std::optional<std::string> value_text(const model::Call& call, const std::string& name) {
  const auto found =
      std::ranges::find(call.values, name, &std::pair<std::string, model::KeyValue>::first);
  return found == call.values.end() ? std::nullopt : model::key_text(found->second);
}

}  // namespace readlat::render
