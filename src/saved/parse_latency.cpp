#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/merge.h"
#include "saved/parse.h"

namespace readlat::saved {
namespace {

model::KeyValue parse_key_value(const Field& value) {
  if (value.is_text()) return value.text();
  if (value.is_null()) return {};
  return value.is_large_number() ? model::KeyValue(value.count()) : value.integer();
}

model::LossyRow parse_lossy_row(const Field& object) {
  model::LossyRow row{.target = parse_target(object),
                      .lost = object["lost"].count(),
                      .recorded = object["recorded"].count()};
  for (const auto& [name, value] : object["key"].members()) row.key[name] = parse_key_value(value);
  return row;
}

/// Only an overflow row, which `other` says that it may be, can lack some of its key.
model::RowId parse_row_id(const Field& row, const std::vector<std::string>& by, bool other) {
  model::RowId id{.target = parse_target(row), .other = other};
  const Field key = row["key"];
  const auto members = key.members();
  size_t known = 0;
  for (const auto& name : by) {
    const auto member = std::ranges::find(members, name, &std::pair<std::string, Field>::first);
    if (member == members.end() && !id.other) throw key.error("has no \"" + name + '"');
    known += member == members.end() ? 0 : 1;
    id.key.push_back(member == members.end() ? model::GivenUp() : parse_key_value(member->second));
  }
  if (known != members.size()) throw key.error("has a key that is not in \"by\"");
  while (!id.key.empty() && id.has_given_up(id.key.size() - 1)) id.key.pop_back();
  return id;
}

model::Bucket parse_bounds(const Field& entry) {
  const uint64_t min = entry["min"].count();
  const model::Bucket bucket = model::bucket_for(min);
  // As doubles, because jq rounds the end of the last bucket.
  if (model::bucket_min(bucket) != min ||
      static_cast<double>(model::bucket_max(bucket)) != entry["max"].number()) {
    throw entry.error(fmt::format("is not one of readlat's buckets; the nearest is {} to {}",
                                  model::bucket_min(bucket), model::bucket_max(bucket)));
  }
  return bucket;
}

model::Histogram parse_histogram(const Field& row) {
  model::Histogram calls;
  uint64_t total = 0;
  for (const auto& entry : row["buckets"].items()) {
    const uint64_t count = entry["count"].count();
    model::add_exactly(total, count);
    if (count > 0) calls.buckets[parse_bounds(entry)] += count;
  }
  if (total != row["count"].count()) {
    throw row["count"].error(
        fmt::format("is {}, but the buckets hold {}", row["count"].count(), total));
  }
  if (calls.empty()) return calls;
  calls.sum_ns = row["sum_ns"].count();
  calls.min_ns = row["min_ns"].count();
  calls.max_ns = row["max_ns"].count();
  if (calls.min_ns > calls.max_ns) throw row["min_ns"].error("is above max_ns");
  calls.fit_extremes();
  return calls;
}

model::RowEvents parse_row_events(const Field& object) {
  return {object["calls"].count(), parse_counts(object["sums"])};
}

model::Row parse_row(const Field& row) {
  const auto events = row.find("events");
  const auto explain = row.find("explain");
  return {.latency = parse_histogram(row),
          .self_ns = row.optional_count("self_ns"),
          .bytes = row.optional_count("bytes"),
          .events = events ? std::optional(parse_row_events(*events)) : std::nullopt,
          .breakdown = explain ? std::optional(parse_breakdown(*explain)) : std::nullopt,
          .delays = row.find("lost_ns") ? std::optional(parse_delays(row)) : std::nullopt,
          .partial = row.optional_flag("partial")};
}

decltype(model::Call::values) parse_call_values(const Field& call) {
  decltype(model::Call::values) values;
  if (const auto object = call.find("values")) {
    for (const auto& [name, value] : object->members())
      values.emplace_back(name, parse_key_value(value));
  }
  return values;
}

model::Dropped parse_dropped(const Field& object) {
  const auto conditions = object["conditions"].texts();
  return {{conditions.begin(), conditions.end()},
          object["dropped"].count(),
          object["unreadable"].count(),
          object["undecided"].count()};
}

model::Call parse_call(const Field& object) {
  const auto wait = object.find("wait");
  return {.target = parse_target(object),
          .start_us = parse_utc_us(object["time"]),
          .latency_ns = object["latency_ns"].count(),
          .comm = object["comm"].text(),
          .pid = object.optional_integer("pid"),
          .tid = object.optional_integer("tid"),
          .file = object.optional_text("file"),
          .filetype = object.optional_text("filetype"),
          .offset = object.optional_integer("offset"),
          .size = object.optional_count("size"),
          .result = object.optional_integer("result"),
          .error = object.optional_text("error"),
          .events = parse_counts(object.find("events")),
          .split = object.find("on_cpu_ns") ? std::optional(parse_split(object)) : std::nullopt,
          .wait = wait ? std::optional(parse_wait(*wait)) : std::nullopt,
          .values = parse_call_values(object)};
}

model::Call parse_running_call(const Field& object, const std::vector<std::string>& by) {
  model::Call call = parse_call(object);
  if (const auto lost = object.find("lost_ns")) call.lost_ns = lost->count(INT64_MAX);
  if (object.find("key")) call.key = parse_row_id(object, by, true).key;
  call.began_earlier = object.optional_flag("began_earlier");
  return call;
}

model::TopRun parse_top(const Field& object) {
  return {.has_targets = object["has_targets"].flag(),
          .target_options = object.optional_text("target_options").value_or(""),
          .whom_options = object.optional_text("whom_options").value_or(""),
          .had_command = object.optional_flag("had_command")};
}

model::Ledger parse_ledger(const Field& object) {
  model::Ledger ledger{.entered = object["entered"].count(),
                       .recorded = object["recorded"].count(),
                       .in_flight = object["in_flight"].count(),
                       .in_flight_at_most = object.optional_flag("in_flight_at_most"),
                       .oldest_in_flight_ns = object.optional_count("oldest_in_flight_ns"),
                       .unmatched_returns = object["unmatched_returns"].count(),
                       .kernel_missed = object.optional_count("kernel_missed")};
  for (const auto& [reason, count] : object["lost"].members()) {
    if (count.count() > 0) ledger.lost[reason] = count.count();
  }
  return ledger;
}

/// Estimates Ledger::skipped_unseen for a file that lacks it. The estimate is exact unless the run
/// mixed kprobes with other backends. Then each missed return is taken for one skipped kretprobe.
uint64_t estimate_skipped_unseen(const model::LatencyReport& report) {
  const uint64_t skipped = report.ledger.kernel_missed.value_or(0);
  const auto kprobes = std::ranges::count(report.targets, "kprobe", &model::Target::backend);
  if (kprobes == std::ssize(report.targets)) return 0;
  const auto missed = report.ledger.lost.find("return_missed");
  if (kprobes == 0 || missed == report.ledger.lost.end()) return skipped;
  return skipped - std::min(skipped, missed->second);
}

}  // namespace

model::EventCounts parse_counts(const std::optional<Field>& object) {
  model::EventCounts counts;
  if (!object) return counts;
  for (const auto& [event, count] : object->members())
    counts[event] = count.is_null() ? std::nullopt : std::optional(count.count());
  return counts;
}

model::Target parse_target(const Field& object) {
  return {.name = object["target"].text(),
          .backend = object["backend"].text(),
          .substitute_for = object.optional_text("substitute_for"),
          .substitute_reason = object.optional_text("substitute_reason")};
}

model::LatencyReport parse_latency(const Field& object) {
  model::LatencyReport report{.info = parse_info(object),
                              .by = parse_key_names(object, "by"),
                              .ledger = parse_ledger(object["ledger"])};
  std::set<model::Target> known;
  const auto note_target = [&](const model::Target& target) {
    if (known.insert(target).second) report.targets.push_back(target);
  };
  for (const auto& target : object.optional_items("targets")) note_target(parse_target(target));
  object.for_each_row([&](const Field& row) {
    const auto [at, added] = report.rows.emplace(
        parse_row_id(row, report.by, row.optional_flag("other")), parse_row(row));
    if (!added) throw row.error("has the target and key of an earlier row");
    note_target(at->first.target);
  });
  report.ledger.skipped_unseen =
      object["ledger"].optional_count("skipped_unseen").value_or(estimate_skipped_unseen(report));
  if (const auto where = object.find("where")) report.ledger.dropped = parse_dropped(*where);
  for (const auto& call : object.optional_items("slowest"))
    report.slowest.push_back(parse_call(call));
  for (const auto& call : object.optional_items("slowest_not_idle"))
    report.slowest_not_idle.push_back(parse_call(call));
  for (const auto& call : object.optional_items("running"))
    report.running.push_back(parse_running_call(call, report.by));
  if (const auto top = object.find("top")) report.top = parse_top(*top);
  for (const auto& row : object.optional_items("lossy_rows"))
    report.lossy_rows.push_back(parse_lossy_row(row));
  if (const auto tail = object.find("tail")) report.tail = parse_tail(*tail);
  if (const auto costs = object.find("empty_call_ns")) {
    for (const auto& [backend, ns] : costs->members()) report.empty_call_ns[backend] = ns.count();
  }
  report.slow_calls_skipped = object.optional_count("slow_calls_skipped");
  for (const auto& gap : model::kGaps)
    report.*gap.count = object.optional_count(gap.name).value_or(0);
  for (const auto& [count, name, noun, effect] : model::kOverflows)
    report.*count = object.optional_count(name).value_or(0);
  return report;
}

}  // namespace readlat::saved
