#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "base/strings.h"
#include "base/units.h"
#include "model/explain/idle.h"
#include "model/latency/stacks.h"
#include "render/html/parts.h"
#include "render/html/sections.h"
#include "render/words/columns.h"
#include "render/words/labels.h"
#include "render/words/phrases.h"

namespace readlat::render::html {
namespace {

using model::Call;

constexpr size_t kFramesInCell = 3;

struct CallColumn {
  enum class Kind { kName, kNumber, kUnsorted };

  std::string title;
  Kind kind;
  /// Nothing for a call that lacks it.
  std::function<std::optional<Cell>(const Call&)> cell;
};

template <class T>
std::optional<Cell> integer_cell(const std::optional<T>& value) {
  if (!value) return std::nullopt;
  return number_cell(static_cast<double>(*value), std::to_string(*value));
}

std::optional<Cell> name_cell(const std::optional<std::string>& text) {
  return text ? std::optional(text_cell(*text)) : std::nullopt;
}

/// A stack is a line of its last frames, which opens on them all.
std::optional<Cell> shown_value_cell(const Call& call, const std::string& name) {
  const auto text = value_text(call, name);
  if (!text || name != "stack") return name_cell(text);
  std::string frames;
  std::vector<std::string> names;
  for (const auto& frame : model::frames_of(*text)) {
    frames += element("li", frame.name);
    if (names.size() < kFramesInCell) names.push_back(abridged(frame.name));
  }
  return Cell{
      fmt::format(R"(<td class="name long"><details class="wait">{}<ol>{}</ol></details></td>)",
                  element("summary", join(names, " < ")), frames)};
}

std::optional<Cell> whereabouts_cell(const Call& call, model::IdleRule idle) {
  if (!call.split && !call.wait) return std::nullopt;
  std::string markup = model::is_idle(call, idle) ? "<b>idle:</b> " : "";
  if (call.split) markup += escape(split_phrase(*call.split));
  if (call.wait) markup += wait_details(*call.wait, call.split ? "longest wait: " : "");
  return Cell{"<td class=\"name long\">" + markup + "</td>"};
}

std::vector<CallColumn> call_columns(const std::vector<Call>& calls, model::IdleRule idle) {
  using enum CallColumn::Kind;
  const auto [events, values] = columns_of(calls);
  const auto entered = [](const Call& call) {
    return text_cell(fmt::format("{}.{:06}", format_utc(call.start_us / 1000).substr(11, 8),
                                 call.start_us % 1'000'000));
  };
  std::vector<CallColumn> columns{
      {"entered (UTC)", kName, entered},
      {"call", kName, [](const Call& call) { return text_cell(call.target.name); }},
      {"process", kName, [](const Call& call) { return text_cell(call.comm); }},
      {"file", kName,
       [](const Call& call) { return name_cell(call.file ? call.file : call.filetype); }},
      {"latency", kNumber, [](const Call& call) { return time_cell(call.latency_ns); }},
      {"pid", kNumber, [](const Call& call) { return integer_cell(call.pid); }},
      {"tid", kNumber, [](const Call& call) { return integer_cell(call.tid); }},
      {"offset", kNumber, [](const Call& call) { return integer_cell(call.offset); }},
      {"size", kNumber, [](const Call& call) { return integer_cell(call.size); }},
      {"result", kNumber,
       [](const Call& call) {
         return call.error ? missing_cell(*call.error) : integer_cell(call.result);
       }},
      {"where its time went", kUnsorted,
       [idle](const Call& call) { return whereabouts_cell(call, idle); }}};
  std::erase_if(columns, [&calls](const CallColumn& column) {
    return std::ranges::none_of(calls,
                                [&](const Call& call) { return column.cell(call).has_value(); });
  });
  // Values and events were asked for, so their columns stay even if no call has them.
  for (const auto& name : values)
    columns.push_back(
        {name, kName, [name](const Call& call) { return shown_value_cell(call, name); }});
  for (const auto& event : events) {
    columns.push_back({event, kNumber, [event](const Call& call) {
                         const auto count = model::count_of(call.events, event);
                         return count ? std::optional(count_cell(*count)) : std::nullopt;
                       }});
  }
  std::ranges::stable_sort(columns, {}, &CallColumn::kind);
  return columns;
}

std::string calls_table(const std::vector<Call>& calls, model::IdleRule idle) {
  using enum CallColumn::Kind;
  const auto columns = call_columns(calls, idle);
  std::map<CallColumn::Kind, std::vector<std::string>> titles;
  for (const auto& column : columns) titles[column.kind].push_back(column.title);
  Table table(titles[kName], titles[kNumber], titles[kUnsorted]);
  for (const auto& call : calls) {
    std::vector<Cell> cells;
    cells.reserve(columns.size());
    for (const auto& column : columns) {
      const auto lacking = column.kind == kNumber ? missing_cell() : text_cell("–");
      cells.push_back(column.cell(call).value_or(lacking));
    }
    table.add(cells);
  }
  return table.html();
}

}  // namespace

std::string calls_sections(const model::LatencyReport& report,
                           const model::TargetExplanations& explained) {
  std::string markup;
  if (const auto& running = report.running; !running.empty()) {
    const model::Ledger& ledger = report.ledger;
    markup = section(ledger.in_flight_at_most ? "Calls that were not seen to return"
                                              : "Calls that have not returned",
                     ledger.in_flight > running.size() ? format_count(running.size()) + " of " +
                                                             format_count(ledger.in_flight, "call")
                                                       : format_count(running.size(), "call"),
                     calls_table(running, report.tail.idle) +
                         element("p", "A call's latency here is its age when the run ended."));
  }
  const auto slowest = slowest_calls(report, explained);
  if (slowest.calls.empty()) return markup;
  return markup + section(slowest.title, format_count(slowest.calls.size(), "call"),
                          calls_table(slowest.calls, report.tail.idle));
}

}  // namespace readlat::render::html
