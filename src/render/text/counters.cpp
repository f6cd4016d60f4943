#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/units.h"
#include "model/counters/derived.h"
#include "render/counters.h"
#include "render/text/table.h"

namespace readlat::render {
namespace {

using model::CounterRow;

/// Two decimals, or more where a small value would otherwise pass for 0.
std::string decimal(double value) {
  return value > 0 && value < 0.01 ? fmt::format("{:.2g}", value) : fmt::format("{:.2f}", value);
}

std::string with_commas(std::string number) {
  const size_t point = std::min(number.find_first_not_of("0123456789"), number.size());
  for (size_t end = point; end > 3; end -= 3) number.insert(end - 3, 1, ',');
  return number;
}

std::string describe(const model::Derived& figure) {
  const bool attached = figure.unit.starts_with('%') || figure.unit.starts_with('/');
  const auto number =
      figure.value >= 1000 ? fmt::format("{:.0f}", figure.value) : decimal(figure.value);
  return with_commas(number) + (attached ? "" : " ") + figure.unit;
}

std::string remark(const CounterRow& row, const std::optional<model::Derived>& figure) {
  if (row.status == model::CounterStatus::kNotSupported) return "";  // One note is for them all.
  if (!row.counted()) return row.reason.empty() ? "" : "(" + row.reason + ")";
  auto text = figure ? describe(*figure) : "";
  if (row.snapshot || row.share() >= 1) return text;
  return fmt::format("{}  (estimated: {} measured)", text, format_share(row.share()));
}

}  // namespace

std::string plain_value(const CounterRow& row) {
  // Rounding would turn an event that happens in one run of three into 0.
  if (row.spread && row.spread->mean < 100) return decimal(row.spread->mean);
  return row.scale == 1 ? std::to_string(row.tally.estimate) : decimal(row.value());
}

std::string cpu_name(const CounterRow& row) {
  return row.cpu ? fmt::format("CPU{}", *row.cpu) : "";
}

std::string counter_label(const CounterRow& row) {
  if (!row.user_only) return row.event;
  return row.event + (row.event.ends_with('/') ? "u" : ":u");
}

std::string spread_text(const CounterRow& row, uint64_t repeats) {
  return row.spread ? fmt::format("+- {:.2f}%", 100 * row.spread->relative_error(repeats)) : "";
}

std::string repeats_text(const model::CounterReport& report) {
  if (report.repeats == 1) return {};
  const size_t merged = report.info.parts.size();
  return merged > 1 ? fmt::format("the sum of {} means of {} runs", merged, report.repeats)
                    : fmt::format("the mean of {} runs", report.repeats);
}

std::string unsupported_text(const model::CounterReport& report) {
  std::set<std::string> reasons;
  for (const auto& row : report.rows) {
    if (row.status == model::CounterStatus::kNotSupported && !row.reason.empty())
      reasons.insert(row.reason);
  }
  std::string text;
  for (const auto& reason : reasons) text += "\nnot supported: " + reason + "\n";
  return report.info.scope == model::Scope::kTotal ? text : "";
}

std::string counters_text(const model::CounterReport& report, bool time_of_day) {
  const auto figures = model::derive(report);
  Table table({{"", kLeft}, {"", kLeft}, {}, {"", kLeft}, {"", kLeft}, {"", kLeft}, {"", kLeft}});
  for (size_t i = 0; i < report.rows.size(); ++i) {
    const auto& row = report.rows[i];
    table.add({row.cgroup.value_or(""), cpu_name(row),
               row.counted() ? with_commas(plain_value(row)) : model::status_name(row.status),
               row.unit, counter_label(row), spread_text(row, report.repeats),
               remark(row, figures[i])});
  }
  table.drop_empty_columns();
  const auto& info = report.info;
  const bool interval = info.scope == model::Scope::kInterval;
  const auto end_ms = info.start_ms + static_cast<int64_t>(info.seconds * 1000);
  return fmt::format(
      "{}{}: {}\n\n{}{}", time_of_day ? format_time_of_day(end_ms) + " " : "", report.subject,
      interval             ? fmt::format("{:.3f} s to {:.3f} s",
                                         std::max(report.elapsed_seconds - info.seconds, 0.0),
                                         report.elapsed_seconds)
      : report.repeats > 1 ? fmt::format("{}, {} (+- its standard error)",
                                         format_seconds(info.seconds), repeats_text(report))
                           : format_seconds(info.seconds) + " in all",
      table.text(), interval ? "\n" : "");
}

std::string configs_text(const model::EventRow& row) {
  auto text = fmt::format("{:#x}", row.config);
  if (row.config1 != 0) text += fmt::format(",config1={:#x}", row.config1);
  if (row.config2 != 0) text += fmt::format(",config2={:#x}", row.config2);
  return text;
}

const char* opens_name(model::EventRow::Opens opens) {
  constexpr std::array kNames{"yes", "user mode only", "not supported", "not permitted", "invalid"};
  return kNames.at(static_cast<size_t>(opens));
}

std::string events_text(const model::EventList& list) {
  Table table({{"event", kLeft},
               {"pmu", kLeft},
               {"type"},
               {"config", kLeft},
               {"scale"},
               {"unit", kLeft},
               {"cpus", kLeft},
               {"opens", kLeft},
               {"counts", kLeft}});
  for (const auto& row : list.rows) {
    const bool valid = row.opens != model::EventRow::Opens::kInvalid;
    table.add({row.name, row.pmu, valid ? std::to_string(row.type) : "",
               valid ? configs_text(row) : "", row.scale == 1 ? "" : fmt::format("{:g}", row.scale),
               row.unit, row.cpus, valid ? opens_name(row.opens) : "no: " + row.problem,
               row.meaning});
  }
  table.drop_empty_columns();
  return table.text();
}

}  // namespace readlat::render
