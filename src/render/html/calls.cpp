#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "render/html/parts.h"
#include "render/html/sections.h"
#include "render/words/columns.h"
#include "render/words/phrases.h"

namespace readlat::render::html {
namespace {

template <class T>
Cell integer_cell(const std::optional<T>& value) {
  return value ? number_cell(static_cast<double>(*value), std::to_string(*value)) : missing_cell();
}

}  // namespace

std::string calls_section(const char* title, const std::vector<model::Call>& calls) {
  if (calls.empty()) return "";
  const bool explained =
      std::ranges::any_of(calls, [](auto& call) { return call.split || call.wait; });
  const auto [events, values] = columns_of(calls);
  std::vector<std::string> numbers{"latency", "pid", "tid", "offset", "size", "result"};
  numbers.insert(numbers.end(), events.begin(), events.end());
  std::vector<std::string> names{"entered (UTC)", "call", "process", "file"};
  names.insert(names.end(), values.begin(), values.end());
  Table table(
      names, numbers,
      explained ? std::vector<std::string>{"where its time went"} : std::vector<std::string>());
  for (const auto& call : calls) {
    const auto time = fmt::format("{}.{:06}", format_utc(call.start_us / 1000).substr(11, 8),
                                  call.start_us % 1'000'000);
    std::vector cells{text_cell(time), text_cell(call.target.name), text_cell(call.comm),
                      text_cell(call.file.value_or(call.filetype.value_or("–")))};
    for (const auto& name : values)
      cells.push_back(text_cell(value_text(call, name).value_or("–")));
    cells.insert(cells.end(),
                 {time_cell(call.latency_ns), integer_cell(call.pid), integer_cell(call.tid),
                  integer_cell(call.offset), integer_cell(call.size),
                  call.error ? missing_cell(*call.error) : integer_cell(call.result)});
    for (const auto& event : events) {
      const auto count = model::count_of(call.events, event);
      cells.push_back(count ? count_cell(*count) : missing_cell());
    }
    if (explained) {
      cells.push_back({fmt::format("<td class=\"name long\">{}{}</td>",
                                   call.split ? escape(split_phrase(*call.split)) : "",
                                   call.wait ? wait_details(*call.wait) : "")});
    }
    table.add(cells);
  }
  return section(title, format_count(calls.size(), "call"), table.html());
}

}  // namespace readlat::render::html
