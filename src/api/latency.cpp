#include "readlat/latency.h"

#include <fmt/core.h>

#include "base/error.h"
#include "model/latency/merge.h"
#include "trace/advice.h"
#include "trace/tracer.h"
#include "trace/validate.h"

namespace readlat {
namespace {

using std::chrono::steady_clock;

trace::Request to_request(const LatencyOptions& options) {
  trace::Request request{.functions = options.functions,
                         .syscalls = options.syscalls,
                         .span_ids = options.span_id,
                         .across_processes = options.across_processes,
                         .disk = options.disk,
                         .tasks = {.pids = options.pids,
                                   .tids = options.tids,
                                   .comms = options.comms,
                                   .children = options.children},
                         .strict = options.strict};
  for (const auto& points : options.spans) request.spans.push_back(trace::parse_span(points));
  for (const auto& path : options.cgroups) request.tasks.cgroups.push_back(find_cgroup(path));
  for (const auto& name : options.by) request.add_key(name);
  request.where = options.where;
  request.limits.keys = options.max_keys;
  return request;
}

LatencyRow to_row(const model::RowId& id, const model::Row& calls,
                  const std::vector<std::string>& by) {
  const model::Histogram& times = calls.latency;
  LatencyRow row{.target = id.target.name,
                 .backend = id.target.backend,
                 .substitute_for = id.target.substitute_for,
                 .other = id.other,
                 .count = times.count(),
                 .sum_ns = times.sum_ns,
                 .partial = calls.partial};
  for (size_t i = 0; i < id.key.size(); ++i) {
    if (const auto text = model::key_text(id.key[i])) row.key[by[i]] = *text;
  }
  if (!times.empty()) {
    row.min_ns = times.min_ns;
    row.max_ns = times.max_ns;
  }
  for (const auto& [bucket, count] : times.buckets) {
    row.buckets.push_back({model::bucket_min(bucket), model::bucket_max(bucket), count});
  }
  return row;
}

LatencySnapshot to_snapshot(const model::LatencyReport& report, std::chrono::nanoseconds elapsed) {
  const auto& ledger = report.ledger;
  LatencySnapshot snapshot{
      .elapsed = elapsed,
      .ledger = {.entered = ledger.entered,
                 .recorded = ledger.recorded,
                 .in_flight = ledger.in_flight,
                 .in_flight_at_most = ledger.in_flight_at_most,
                 .lost = ledger.lost,
                 .unmatched_returns = ledger.unmatched_returns,
                 .kernel_missed = ledger.kernel_missed},
      .dropped = {ledger.dropped.calls, ledger.dropped.unreadable, ledger.dropped.undecided}};
  for (const auto* entry : report.ranked()) {
    snapshot.rows.push_back(to_row(entry->first, entry->second, report.by));
  }
  return snapshot;
}

}  // namespace

std::optional<uint64_t> LatencyRow::percentile_ns(double share) const {
  const bool is_share = share >= 0 && share <= 1;
  if (!is_share) {
    throw usage_error(fmt::format("{} is not a share from 0 to 1", share), "Write p99 as 0.99.");
  }
  model::Histogram times{.min_ns = min_ns.value_or(0), .max_ns = max_ns.value_or(UINT64_MAX)};
  for (const auto& bucket : buckets)
    times.buckets[model::bucket_for(bucket.min_ns)] += bucket.count;
  return times.percentile_ns(share);
}

struct LatencyTrace::State {
  /// Empty once stopped.
  std::optional<trace::Tracer> tracer;
  steady_clock::time_point start;
  std::vector<std::string> notices;
  LatencySnapshot last;
};

LatencyTrace::LatencyTrace(const LatencyOptions& options) : state_(std::make_unique<State>()) {
  const auto request = to_request(options);
  trace::validate(request, "Set functions, syscalls, spans or disk.");
  const kernel::QuietLibbpf quiet;
  auto& tracer = state_->tracer.emplace(request);
  tracer.start();
  state_->start = steady_clock::now();
  state_->notices = tracer.notices();
}

LatencyTrace::LatencyTrace(LatencyTrace&& other) noexcept = default;
LatencyTrace& LatencyTrace::operator=(LatencyTrace&& other) noexcept = default;
LatencyTrace::~LatencyTrace() = default;

const std::vector<std::string>& LatencyTrace::notices() const noexcept {
  return state_->notices;
}

LatencySnapshot LatencyTrace::snapshot() {
  auto& tracer = state_->tracer;
  if (!tracer) return state_->last;
  return to_snapshot(tracer->snapshot(), steady_clock::now() - state_->start);
}

LatencySnapshot LatencyTrace::stop() {
  if (auto& tracer = state_->tracer) {
    const auto elapsed = steady_clock::now() - state_->start;
    auto total = tracer->stop();
    model::keep_top_rows(total, tracer->request().max_keys());
    state_->last = to_snapshot(total, elapsed);
    for (const auto& texts :
         {trace::warnings_for(total, tracer->request()), tracer->closing_notices(total)}) {
      state_->notices.insert(state_->notices.end(), texts.begin(), texts.end());
    }
    tracer.reset();
  }
  return state_->last;
}

}  // namespace readlat
