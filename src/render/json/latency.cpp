#include "render/json/latency.h"

#include <fmt/core.h>

#include <cmath>

#include "base/units.h"
#include "render/json/cells.h"
#include "render/json/explain.h"
#include "render/json/line.h"
#include "render/json/top.h"

namespace readlat::render {
namespace {

Json target_json(const model::Target& target) {
  Json object;
  object["target"] = target.name;
  object["backend"] = target.backend;
  object["substitute_for"] = or_null(target.substitute_for);
  if (target.substitute_reason) object["substitute_reason"] = *target.substitute_reason;
  return object;
}

void add_histogram(Json& object, const model::Histogram& calls) {
  object["count"] = calls.count();
  object["sum_ns"] = calls.sum_ns;
  object["min_ns"] = calls.empty() ? Json() : Json(calls.min_ns);
  object["max_ns"] = calls.empty() ? Json() : Json(calls.max_ns);
  object["mean_ns"] = or_null(calls.mean_ns());
  object["p50_ns"] = or_null(calls.percentile_ns(0.5));
  object["p90_ns"] = or_null(calls.percentile_ns(0.9));
  object["p99_ns"] = or_null(calls.percentile_ns(0.99));
  object["p999_ns"] = or_null(calls.percentile_ns(0.999));
  Json& buckets = object["buckets"] = Json::array();
  for (const auto& [bucket, count] : calls.buckets) {
    Json& entry = buckets.emplace_back();
    entry["min"] = model::bucket_min(bucket);
    entry["max"] = model::bucket_max(bucket);
    entry["count"] = count;
  }
}

Json row_json(const model::LatencyReport& report, const model::RowId& id, const model::Row& row) {
  Json object = target_json(id.target);
  object["key"] = key_json(report.by, id.key);
  if (id.other) object["other"] = true;
  if (row.partial) object["partial"] = true;
  add_histogram(object, row.latency);
  if (row.self_ns) object["self_ns"] = *row.self_ns;
  if (row.bytes) {
    const auto speed = row.bytes_per_second();
    object["bytes"] = *row.bytes;
    object["bytes_per_second"] = speed ? Json(std::round(*speed)) : Json();
  }
  if (row.events) {
    object["events"]["calls"] = row.events->calls;
    object["events"]["sums"] = counts_json(row.events->sums, row.events->calls > 0);
  }
  if (row.breakdown) object["explain"] = row_explain_json(id.target, *row.breakdown, report.tail);
  if (row.delays) add_delays(object, *row.delays);
  return object;
}

Json call_json(const model::Call& call) {
  Json object = target_json(call.target);
  std::string time = format_utc(call.start_us / 1000);
  object["time"] = time.insert(time.size() - 1, fmt::format("{:03}", call.start_us % 1000));
  object["latency_ns"] = call.latency_ns;
  object["comm"] = call.comm;
  object["pid"] = or_null(call.pid);
  object["tid"] = or_null(call.tid);
  object["file"] = or_null(call.file);
  object["filetype"] = or_null(call.filetype);
  object["offset"] = or_null(call.offset);
  object["size"] = or_null(call.size);
  object["result"] = or_null(call.result);
  object["error"] = or_null(call.error);
  for (const auto& [name, value] : call.values)
    object["values"][name] = key_json({name}, {value})[name];
  if (!call.events.empty()) object["events"] = counts_json(call.events);
  if (call.split) add_split(object, *call.split);
  if (call.wait) object["wait"] = wait_json(*call.wait);
  return object;
}

Json running_call_json(const model::Call& call, const std::vector<std::string>& by) {
  Json object = call_json(call);
  if (call.lost_ns) object["lost_ns"] = *call.lost_ns;
  if (!call.key.empty()) object["key"] = key_json(by, call.key);
  if (call.lost_ns || call.began_earlier) object["began_earlier"] = call.began_earlier;
  return object;
}

Json lossy_row_json(const model::LossyRow& row) {
  Json object = target_json(row.target);
  Json& key = object["key"] = Json::object();
  for (const auto& [name, value] : row.key) key.update(key_json({name}, {value}));
  object["lost"] = row.lost;
  object["recorded"] = row.recorded;
  return object;
}

Json ledger_json(const model::Ledger& ledger) {
  Json object;
  if (ledger.carried_over > 0) object["carried_over"] = ledger.carried_over;
  object["entered"] = ledger.entered;
  object["recorded"] = ledger.recorded;
  object["in_flight"] = ledger.in_flight;
  object["in_flight_at_most"] = ledger.in_flight_at_most;
  object["oldest_in_flight_ns"] = or_null(ledger.oldest_in_flight_ns);
  Json& lost = object["lost"] = Json::object();
  for (const auto& [reason, count] : ledger.lost) lost[reason] = count;
  object["unmatched_returns"] = ledger.unmatched_returns;
  object["kernel_missed"] = or_null(ledger.kernel_missed);
  if (ledger.kernel_missed > 0U || ledger.skipped_unseen > 0)
    object["skipped_unseen"] = ledger.skipped_unseen;
  return object;
}

}  // namespace

std::string latency_json(const model::LatencyReport& report) {
  Json object = json_header("latency", report.info);
  object["by"] = report.by;
  Json& targets = object["targets"] = Json::array();
  for (const auto& target : report.targets) targets.push_back(target_json(target));
  Json& rows = object["rows"] = Json::array();
  for (const auto* row : report.ranked()) rows.push_back(row_json(report, row->first, row->second));
  object["ledger"] = ledger_json(report.ledger);
  if (const auto& dropped = report.ledger.dropped; !dropped.conditions.empty()) {
    object["where"] = {{"conditions", dropped.conditions},
                       {"dropped", dropped.calls},
                       {"unreadable", dropped.unreadable},
                       {"undecided", dropped.undecided}};
  }
  if (report.top) object["top"] = top_json(report);
  add_explanations(object, report);
  for (const auto& [count, name, noun, effect] : model::kOverflows) {
    if (report.*count > 0) object[name] = report.*count;
  }
  if (!report.empty_call_ns.empty()) object["empty_call_ns"] = report.empty_call_ns;
  for (const auto& call : report.running)
    object["running"].push_back(running_call_json(call, report.by));
  for (const auto& call : report.slowest) object["slowest"].push_back(call_json(call));
  for (const auto& call : report.slowest_not_idle)
    object["slowest_not_idle"].push_back(call_json(call));
  if (report.slow_calls_skipped) object["slow_calls_skipped"] = *report.slow_calls_skipped;
  for (const auto& row : report.lossy_rows) object["lossy_rows"].push_back(lossy_row_json(row));
  for (const auto& gap : model::kGaps) {
    if (report.*gap.count > 0) object[gap.name] = report.*gap.count;
  }
  return json_line(object);
}

std::string slow_call_json(const model::Call& call, const model::RunInfo& info) {
  Json object = json_header("slow_call", info);
  // Only reports have a scope, so that a script that waits for the total does not take this for it.
  object.erase("scope");
  object.update(call_json(call));
  return json_line(object);
}

}  // namespace readlat::render
