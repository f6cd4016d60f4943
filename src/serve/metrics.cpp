#include "serve/metrics.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <limits>
#include <map>
#include <set>

#include "render/words/labels.h"

namespace readlat::serve {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;
using Labels = std::vector<ClientMetric::Label>;
using Series = std::map<Labels, model::Row>;

/// The octaves' edges, from a quarter of a microsecond to 67 s. They are the same in every run, so
/// that any histograms can be summed.
constexpr uint64_t kFirstEdgeNs = 250;
constexpr unsigned kEdges = 29;

double to_seconds(uint64_t ns) {
  return static_cast<double>(ns) / 1e9;
}

Labels target_labels(const model::Target& target) {
  Labels labels{{"target", target.name}};
  if (target.substitute_for) labels.push_back({"substitute_for", *target.substitute_for});
  return labels;
}

Labels with_label(Labels labels, const char* name, const std::string& value) {
  labels.push_back({name, value});
  return labels;
}

/// A label's name has only letters, digits and underscores: args.tenant becomes args_tenant.
std::vector<std::string> label_names(const std::vector<std::string>& by) {
  std::vector<std::string> names;
  for (const auto& key : by) {
    std::string plain;
    for (const char byte : key) {
      const bool is_plain = std::isalnum(static_cast<unsigned char>(byte)) != 0;
      if (is_plain || (!plain.empty() && plain.back() != '_')) plain += is_plain ? byte : '_';
    }
    if (plain.ends_with('_')) plain.pop_back();
    std::string name = plain;
    for (int copy = 2; std::ranges::count(names, name) > 0; ++copy)
      name = fmt::format("{}_{}", plain, copy);
    names.push_back(std::move(name));
  }
  return names;
}

/// Prometheus cannot tell an empty label from a missing one, and allows no series twice.
Series rows_by_labels(const model::LatencyReport& report) {
  Series series;
  const auto names = label_names(report.by);
  for (const auto& [id, row] : report.rows) {
    Labels labels = target_labels(id.target);
    const auto values = render::key_cells(id, report.by.size(), "");
    for (size_t i = 0; i < values.size(); ++i) labels.push_back({names[i], values[i]});
    if (id.since_us != 0)
      labels.push_back(
          {"since", fmt::format("{}.{:06}", id.since_us / 1'000'000, id.since_us % 1'000'000)});
    if (const auto [entry, added] = series.try_emplace(std::move(labels), row); !added) {
      entry->second.merge(row);
    }
  }
  return series;
}

void add_value(MetricFamily& family, double value, Labels labels = {}) {
  auto& metric = family.metric.emplace_back();
  metric.label = std::move(labels);
  (family.type == MetricType::Counter ? metric.counter.value : metric.gauge.value) = value;
}

/// What was not measured gets no series, such as an event that could not be counted or read.
void add_count(MetricFamily& family, std::optional<uint64_t> count, Labels labels = {}) {
  if (count) add_value(family, static_cast<double>(*count), std::move(labels));
}

MetricFamily one_counter(const std::string& name, const std::string& help,
                         std::optional<uint64_t> count) {
  MetricFamily family{name, help, MetricType::Counter};
  add_count(family, count);
  return family;
}

MetricFamily one_gauge(const char* name, const char* help, double value) {
  MetricFamily family{name, help, MetricType::Gauge};
  add_value(family, value);
  return family;
}

/// A bucket counts the calls below its edge. The model has 8 buckets for each of these.
ClientMetric::Histogram to_octaves(const model::Histogram& calls) {
  ClientMetric::Histogram histogram{calls.count(), to_seconds(calls.sum_ns)};
  histogram.bucket.reserve(kEdges + 1);
  auto next = calls.buckets.begin();
  uint64_t below = 0;
  for (unsigned octave = 0; octave < kEdges; ++octave) {
    const uint64_t edge_ns = kFirstEdgeNs << octave;
    for (; next != calls.buckets.end() && model::bucket_max(next->first) < edge_ns; ++next) {
      below += next->second;
    }
    histogram.bucket.push_back({below, to_seconds(edge_ns)});
  }
  histogram.bucket.push_back({histogram.sample_count, std::numeric_limits<double>::infinity()});
  return histogram;
}

void add_rows(const Series& series, Families& families) {
  MetricFamily latency{"readlat_latency_seconds", "How long the calls took.",
                       MetricType::Histogram};
  MetricFamily bytes{"readlat_transferred_bytes_total", "What the calls transferred.",
                     MetricType::Counter};
  for (const auto& [labels, row] : series) {
    auto& metric = latency.metric.emplace_back();
    metric.label = labels;
    metric.histogram = to_octaves(row.latency);
    add_count(bytes, row.bytes, labels);
  }
  families.push_back(std::move(latency));
  families.push_back(std::move(bytes));
}

void add_events(const Series& series, Families& families) {
  MetricFamily events{"readlat_call_events_total", "Events of -e inside the calls.",
                      MetricType::Counter};
  MetricFamily calls{"readlat_calls_with_events_total",
                     "The calls in which the events were counted.", MetricType::Counter};
  for (const auto& [labels, row] : series) {
    if (!row.events || row.events->calls == 0) continue;
    for (const auto& [name, count] : row.events->sums)
      add_count(events, count, with_label(labels, "event", name));
    add_count(calls, row.events->calls, labels);
  }
  families.push_back(std::move(events));
  families.push_back(std::move(calls));
}

MetricFamily losses(const model::Ledger& ledger) {
  MetricFamily family{"readlat_calls_lost_total",
                      "Calls that were entered, and are in no histogram.", MetricType::Counter};
  // They start at 0, or rate() would miss the first losses.
  auto lost = ledger.lost;
  for (const char* reason : model::kLossReasons) lost.try_emplace(reason, 0);
  for (const auto& [reason, count] : lost) add_count(family, count, {{"reason", reason}});
  return family;
}

void add_ledger(const model::LatencyReport& report, Families& families) {
  const auto& ledger = report.ledger;
  const auto if_where = [&ledger](uint64_t count) {
    return ledger.dropped.conditions.empty() ? std::nullopt : std::optional(count);
  };
  families.insert(
      families.end(),
      {one_counter("readlat_calls_entered_total", "Calls seen by an entry probe.", ledger.entered),
       losses(ledger),
       one_gauge("readlat_calls_in_flight", "Calls whose return has not been seen yet.",
                 static_cast<double>(ledger.in_flight)),
       one_gauge("readlat_oldest_call_age_seconds", "The age of the oldest call in flight, or 0.",
                 to_seconds(ledger.oldest_in_flight_ns.value_or(0))),
       one_counter("readlat_calls_overflowed_total",
                   "Calls whose keys found no room, and read (other).", report.overflowed_calls()),
       one_counter("readlat_calls_retired_total", "Calls in series that have ended.",
                   report.retired_calls),
       one_counter("readlat_calls_dropped_total",
                   "Calls that --where dropped. They are not among those entered.",
                   if_where(ledger.dropped.calls)),
       one_counter("readlat_calls_unreadable_total",
                   "Those of the dropped calls for which a value could not be read.",
                   if_where(ledger.dropped.unreadable)),
       one_counter("readlat_unmatched_returns_total", "Returns whose entry was not seen.",
                   ledger.unmatched_returns),
       one_counter("readlat_kernel_missed_total", "Probes that the kernel says it skipped.",
                   ledger.kernel_missed)});
  for (const auto& gap : model::kGaps) {
    families.push_back(one_counter(fmt::format("readlat_{}_total", gap.name),
                                   fmt::format("The {}.", gap.what), report.*gap.count));
  }
}

MetricFamily target_info(const model::LatencyReport& report) {
  MetricFamily family{"readlat_target_info", "What is timed, and how.", MetricType::Gauge};
  std::set<Labels> distinct;
  for (const auto& target : report.targets) {
    distinct.insert(with_label(target_labels(target), "backend", target.backend));
  }
  for (const auto& labels : distinct) add_value(family, 1, labels);
  return family;
}

}  // namespace

Families to_metrics(const model::LatencyReport& report) {
  Families families{target_info(report)};
  const Series series = rows_by_labels(report);
  add_rows(series, families);
  add_events(series, families);
  add_ledger(report, families);
  std::erase_if(families, [](const MetricFamily& family) { return family.metric.empty(); });
  return families;
}

}  // namespace readlat::serve
