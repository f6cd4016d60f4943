#include <fmt/core.h>

#include "model/counters/derived.h"
#include "render/counters.h"
#include "render/json/line.h"

namespace readlat::render {
namespace {

Json text_or_null(const std::string& text) {
  return text.empty() ? Json(nullptr) : Json(text);
}

Json counter_row(const model::CounterRow& row, const std::optional<model::Derived>& figure) {
  const auto if_opened = [&row](uint64_t number) {
    return row.status == model::CounterStatus::kNotSupported ? Json(nullptr) : Json(number);
  };
  Json object;
  object["event"] = row.event;
  object["cpu"] = or_null(row.cpu);
  if (row.cgroup) object["cgroup"] = *row.cgroup;
  object["status"] = model::status_name(row.status);
  object["value"] = nullptr;
  if (row.counted())
    object["value"] = row.scale == 1 ? Json(row.tally.estimate) : Json(row.value());
  object["raw"] = row.counted() ? Json(row.tally.sum.raw) : Json(nullptr);
  object["unit"] = row.unit;
  object["enabled_ns"] = if_opened(row.tally.sum.enabled_ns);
  object["running_ns"] = if_opened(row.tally.sum.running_ns);
  object["estimate"] = row.counted() ? Json(row.tally.estimate) : Json(nullptr);
  object["scale"] = row.scale;
  object["measures"] = row.measures;
  object["group"] = row.group;
  object["mode"] = model::mode_name(row.mode);
  object["user_only"] = row.user_only;
  object["snapshot"] = row.snapshot;
  object["reason"] = text_or_null(row.reason);
  object["derived"] = nullptr;
  if (figure) object["derived"] = {{"value", figure->value}, {"unit", figure->unit}};
  if (row.spread)
    object["spread"] = {{"mean", row.spread->mean}, {"stddev", row.spread->deviation}};
  return object;
}

Json event_row(const model::EventRow& row) {
  using enum model::EventRow::Opens;
  const auto if_valid = [&row](uint64_t number) {
    return row.opens == kInvalid ? Json(nullptr) : Json(number);
  };
  Json object;
  object["name"] = row.name;
  object["type"] = if_valid(row.type);
  object["config"] = if_valid(row.config);
  object["config1"] = if_valid(row.config1);
  object["config2"] = if_valid(row.config2);
  object["scale"] = row.scale;
  object["unit"] = row.unit;
  object["pmu"] = text_or_null(row.pmu);
  object["cpus"] = text_or_null(row.cpus);
  object["opens"] = row.opens == kYes || row.opens == kUserOnly;
  object["reason"] = text_or_null(
      row.opens == kYes || row.opens == kInvalid ? row.problem : opens_name(row.opens));
  if (!row.meaning.empty()) object["meaning"] = row.meaning;
  return object;
}

}  // namespace

std::string counters_json(const model::CounterReport& report) {
  Json object = json_header("counters", report.info);
  object["subject"] = report.subject;
  object["elapsed_seconds"] = report.elapsed_seconds;
  if (report.repeats > 1) object["repeats"] = report.repeats;
  auto& rows = object["rows"] = Json::array();
  const auto figures = model::derive(report);
  for (size_t i = 0; i < figures.size(); ++i)
    rows.push_back(counter_row(report.rows[i], figures[i]));
  return json_line(object);
}

std::string counters_perf_json(const model::CounterReport& report) {
  const auto figures = model::derive(report);
  std::string text;
  for (size_t i = 0; i < figures.size(); ++i) {
    const auto& row = report.rows[i];
    Json line;
    if (report.info.scope == model::Scope::kInterval) line["interval"] = report.elapsed_seconds;
    if (row.cpu) line["cpu"] = std::to_string(*row.cpu);
    line["counter-value"] = row.counted() ? fmt::format("{:f}", row.exact_value())
                                          : fmt::format("<{}>", model::status_name(row.status));
    line["unit"] = row.unit;
    line["event"] = counter_label(row);
    if (row.cgroup) line["cgroup"] = *row.cgroup;
    if (row.spread) line["variance"] = 100 * row.spread->relative_error(report.repeats);
    line["event-runtime"] = row.tally.sum.running_ns;
    line["pcnt-running"] = 100 * row.share();
    if (figures[i]) {
      line["metric-value"] = figures[i]->value;
      line["metric-unit"] = figures[i]->unit;
    }
    text += json_line(line);
  }
  return text;
}

std::string events_json(const model::EventList& list) {
  Json object = json_header("events", list.info);
  auto& rows = object["rows"] = Json::array();
  for (const auto& row : list.rows) rows.push_back(event_row(row));
  return json_line(object);
}

}  // namespace readlat::render
