#include "render/text/calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

#include "base/units.h"
#include "model/explain/idle.h"
#include "render/text/explain.h"
#include "render/text/table.h"
#include "render/words/labels.h"
#include "render/words/phrases.h"

namespace readlat::render {
namespace {

constexpr size_t kDetailIndent = 4;
constexpr size_t kMaxRunning = 10;

template <class T>
std::string or_dash(const std::optional<T>& value) {
  return value ? fmt::format("{}", *value) : "-";
}

std::string process_name(const model::Call& call) {
  if (!call.pid) return call.comm;
  const bool in_first_thread = !call.tid || call.tid == call.pid;
  return fmt::format("{}[{}{}]", call.comm, *call.pid,
                     in_first_thread ? "" : fmt::format("/{}", *call.tid));
}

/// The target's name, without the folder of a user function's file.
std::string short_name(const model::Target& target) {
  const std::string& name = target.name;
  return name.substr(name.rfind('/', name.find(':')) + 1);
}

struct CallCell {
  Table::Column column;
  /// The column's width in a line that is printed before the next is known.
  size_t width;
  std::string text;
};

std::vector<CallCell> call_cells(const model::Call& call, const CallColumns& more) {
  const auto time =
      fmt::format("{}.{:06}", format_time_of_day(call.start_us / 1000), call.start_us % 1'000'000);
  std::vector<CallCell> cells{{{"time", kLeft}, 15, time},
                              {{"process", kLeft}, 31, process_name(call)},
                              {{"call", kLeft}, 10, short_name(call.target)},
                              {{"latency"}, 7, format_ns(call.latency_ns)},
                              {{"offset"}, 11, or_dash(call.offset)},
                              {{"size"}, 8, or_dash(call.size)},
                              {{"result"}, 8, call.error.value_or(or_dash(call.result))}};
  for (const auto& event : more.events) {
    const auto count = model::count_of(call.events, event);
    cells.push_back(
        {{event}, std::max<size_t>(event.size(), 13), count ? format_count(*count) : "-"});
  }
  for (const auto& name : more.values) {
    const auto text = value_text(call, name).value_or("-");
    cells.push_back({{name, kLeft},
                     std::max<size_t>(name.size(), 16),
                     name == "stack" ? short_stack(text) : text});
  }
  cells.push_back({{"file", kLeft}, 0, call.file.value_or(or_dash(call.filetype))});
  return cells;
}

std::string fixed_line(const std::vector<CallCell>& cells, bool titles) {
  std::string line;
  for (const auto& [column, width, text] : cells) {
    line += fmt::format(fmt::runtime(column.align == kLeft ? "{}{:<{}}" : "{}{:>{}}"),
                        line.empty() ? "" : "  ", titles ? column.title : text, width);
  }
  return line + '\n';
}

std::string table_of(const std::vector<model::Call>& calls) {
  const auto more = columns_of(calls);
  std::vector<Table::Column> columns;
  for (const auto& cell : call_cells({}, more)) columns.push_back(cell.column);
  Table table(columns);
  for (const auto& call : calls) {
    std::vector<std::string> texts;
    for (const auto& cell : call_cells(call, more)) texts.push_back(cell.text);
    table.add(std::move(texts));
  }
  return table.text();
}

struct Alike {
  const model::Call* oldest = nullptr;
  uint64_t count = 0;
};

std::vector<Alike> alike_calls(const std::vector<model::Call>& calls) {
  const auto traits = [](const model::Call& call) {
    return std::tie(call.target, call.comm, call.file, call.wait);
  };
  std::vector<Alike> groups;
  for (const auto& call : calls) {
    const auto group = std::ranges::find_if(
        groups, [&](const Alike& alike) { return traits(*alike.oldest) == traits(call); });
    ++(group == groups.end() ? groups.emplace_back(Alike{&call}) : *group).count;
  }
  return groups;
}

}  // namespace

std::string slow_call_header(const CallColumns& more) {
  return fixed_line(call_cells({}, more), true);
}

std::string slow_call_line(const model::Call& call, const CallColumns& more) {
  return fixed_line(call_cells(call, more), false);
}

std::string slowest_text(const model::LatencyReport& report,
                         const model::TargetExplanations& explained) {
  if (report.slowest.empty()) return "";
  const auto is_idle = [&](const model::Call& call) {
    return model::is_idle(call, report.tail.idle);
  };
  const auto slowest = slowest_calls(report, explained);
  auto calls = slowest.calls;
  const size_t idle = std::ranges::stable_partition(calls, std::not_fn(is_idle)).size();
  std::string remark = fmt::format(" (the last {} idle)", idle == 1 ? "one" : format_count(idle));
  if (idle == calls.size()) remark = " (all idle)";
  const auto table = table_of(calls);
  auto next_line = [&table, at = size_t{0}]() mutable {
    const size_t start = std::exchange(at, table.find('\n', at) + 1);
    return table.substr(start, at - start);
  };
  std::string text = fmt::format("\n{}{}:\n{}", slowest.title, idle > 0 ? remark : "", next_line());
  const model::Wait* last = nullptr;
  for (const auto& call : calls) {
    text += next_line();
    if (call.split)
      text += wrapped((is_idle(call) ? "idle: " : "") + split_phrase(*call.split), kDetailIndent);
    if (!call.wait) continue;
    const bool repeated = last != nullptr && last->frames == call.wait->frames;
    text += wrapped(fmt::format("longest wait: {}{}", wait_phrase(*call.wait),
                                repeated && !last->frames.empty() ? " (the same stack)" : ""),
                    kDetailIndent);
    if (!repeated) text += stack_lines(*call.wait, kDetailIndent);
    last = &*call.wait;
  }
  return text;
}

std::string running_text(const model::LatencyReport& report) {
  if (report.running.empty()) return "";
  const auto is_idle = [&](const model::Call& call) {
    return model::is_idle(call, report.tail.idle);
  };
  auto groups = alike_calls(report.running);
  std::ranges::stable_partition(groups,
                                [&](const Alike& calls) { return !is_idle(*calls.oldest); });
  groups.resize(std::min(groups.size(), kMaxRunning));
  std::string text = report.ledger.in_flight_at_most ? "\nCalls that were not seen to return:\n"
                                                     : "\nCalls that have not returned:\n";
  uint64_t shown = 0;
  for (const auto& [call, count] : groups) {
    shown += count;
    text += fmt::format("{:>6}  {} in {}", format_ns(call->latency_ns), process_name(*call),
                        short_name(call->target));
    if (call->file) text += " of " + file_words(*call->file);
    if (call->wait) text += (is_idle(*call) ? ", idle: " : ", ") + wait_phrase(*call->wait);
    if (count > 1) text += fmt::format(" (and {} like it)", format_count(count - 1));
    text += '\n' + (call->wait ? stack_lines(*call->wait, 8) : "");
  }
  if (report.ledger.in_flight <= shown) return text;
  return text + fmt::format("... and {} more\n", format_count(report.ledger.in_flight - shown));
}

}  // namespace readlat::render
