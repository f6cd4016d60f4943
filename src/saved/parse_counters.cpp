#include <climits>
#include <cmath>

#include "saved/parse.h"

namespace readlat::saved {
namespace {

using model::CounterMode;
using model::CounterStatus;

double parse_scale(const Field& row) {
  const auto scale = row.find("scale");
  return scale ? scale->number() : 1;
}

model::CounterRow parse_counter(const Field& object) {
  model::CounterRow row{
      .event = object["event"].text(),
      .measures = object.optional_text("measures").value_or(object["event"].text()),
      .group = object.optional_count("group").value_or(0),
      .cgroup = object.optional_text("cgroup"),
      .status = parse_name(object["status"], CounterStatus::kNotSupported, model::status_name),
      .reason = object.optional_text("reason").value_or(""),
      .user_only = object.optional_flag("user_only"),
      .snapshot = object.optional_flag("snapshot"),
      .scale = parse_scale(object),
      .unit = object.optional_text("unit").value_or("")};
  if (const auto cpu = object.find("cpu")) row.cpu = static_cast<int>(cpu->count(INT_MAX));
  if (const auto mode = object.find("mode")) {
    row.mode = parse_name(*mode, CounterMode::kHypervisor, model::mode_name);
  }
  row.tally.sum.enabled_ns = object.optional_count("enabled_ns").value_or(0);
  row.tally.sum.running_ns = object.optional_count("running_ns").value_or(0);
  if (!row.counted()) return row;

  if (const auto spread = object.find("spread")) {
    row.spread = {(*spread)["mean"].number(), (*spread)["stddev"].number()};
  }
  row.tally.sum.raw = object["raw"].count();
  const auto estimate = object.optional_count("estimate");
  row.tally.estimate = estimate ? *estimate : model::scale_up(row.tally.sum);
  const double value = object["value"].number();
  if (!estimate && !object.find("scale") && row.tally.estimate > 0) {
    row.scale = value / static_cast<double>(row.tally.estimate);
  }
  if (std::abs(row.value() - value) > value * 1e-9) {
    throw object["value"].error("is not the estimate times the scale");
  }
  return row;
}

model::EventRow parse_event(const Field& object) {
  using enum model::EventRow::Opens;
  const auto type = object.find("type");
  const auto opens = object.find("opens");
  const auto reason = object.optional_text("reason").value_or("");
  model::EventRow row{.name = object["name"].text(),
                      .pmu = object.optional_text("pmu").value_or(""),
                      .type = type ? static_cast<uint32_t>(type->count(UINT32_MAX)) : 0,
                      .config = object.optional_count("config").value_or(0),
                      .config1 = object.optional_count("config1").value_or(0),
                      .config2 = object.optional_count("config2").value_or(0),
                      .scale = parse_scale(object),
                      .unit = object.optional_text("unit").value_or(""),
                      .cpus = object.optional_text("cpus").value_or(""),
                      .meaning = object.optional_text("meaning").value_or("")};
  if (!type) {
    row.opens = kInvalid;
    row.problem = reason;
  } else if (!opens || opens->flag()) {
    row.opens = reason.empty() ? kYes : kUserOnly;
  } else {
    row.opens = reason == "not permitted" ? kDenied : kNotSupported;
  }
  return row;
}

}  // namespace

model::CounterReport parse_counters(const Field& object) {
  const auto elapsed = object.find("elapsed_seconds");
  model::CounterReport report{.info = parse_info(object),
                              .subject = object.optional_text("subject").value_or("counters")};
  report.elapsed_seconds = elapsed ? elapsed->number() : report.info.seconds;
  report.repeats = std::max<uint64_t>(object.optional_count("repeats").value_or(1), 1);
  object.for_each_row([&](const Field& row) {
    if (report.rows.emplace_back(parse_counter(row)).spread && report.repeats == 1) {
      throw row["spread"].error("needs \"repeats\" of 2 or more");
    }
  });
  return report;
}

model::EventList parse_events(const Field& object) {
  model::EventList list{.info = parse_info(object)};
  object.for_each_row([&](const Field& row) { list.rows.push_back(parse_event(row)); });
  return list;
}

}  // namespace readlat::saved
