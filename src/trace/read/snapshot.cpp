#include "trace/read/snapshot.h"

#include <algorithm>

#include "trace/read/in_flight.h"
#include "trace/read/slots.h"

namespace readlat::trace {
namespace {

static_assert(model::kLossReasons.size() == LOSS_COUNT);

/// A time on the programs' clock, as the same time of day whenever it is asked for.
int64_t since_1970_us(uint64_t monotonic_ns) {
  static const int64_t start_us = time_of_day_us(0);
  return start_us + static_cast<int64_t>(monotonic_ns / 1000);
}

/// The buckets come first, so every call in them is in the sum and the extremes.
model::Row read_row(const row& raw, const LoadedRun& run) {
  model::Row result;
  auto& calls = result.latency;
  for (model::Bucket bucket = 0; bucket < BUCKET_COUNT; ++bucket) {
    if (const auto count = load(raw.buckets[bucket])) {
      calls.buckets[bucket] = count;
    }
  }
  calls.sum_ns = load(raw.sum_ns);
  calls.min_ns = UINT64_MAX;
  for (const auto& pair : raw.extremes) {
    calls.min_ns = std::min<uint64_t>(calls.min_ns, ~load(pair.inverted_min_ns));
    calls.max_ns = std::max<uint64_t>(calls.max_ns, load(pair.max_ns));
  }
  calls.fit_extremes();
  result.partial = load(raw.late_ns) != 0;
  if (run.plan.has(SELF_TIME)) result.self_ns = load(raw.self_ns);
  if (run.plan.has(BYTES)) result.bytes = load(raw.bytes);
  if (run.plan.has(COUNTERS))
    result.events = {load(raw.counted_calls), run.counters.counts(raw.counters, true)};
  return result;
}

/// A stack or a path can have several ids, of which some may have found no room. For a path, that
/// is likely only if it is seen to have several.
void mark_rows_of_many_ids(const LoadedRun& run, const std::set<model::RowId>& shared,
                           model::LatencyReport& report) {
  if (report.overflowed_calls() == 0) return;
  const auto& settings = run.engine.layout().settings;
  const bool by_stack = std::ranges::any_of(run.plan.values.of_keys, [&](const auto& key) {
    return (settings.value_forms[key.second] & (1U << FORM_STACK | 1U << FORM_SYMBOL)) != 0;
  });
  for (auto& [id, row] : report.rows) row.partial |= !id.other && (by_stack || shared.contains(id));
}

void read_rows(const LoadedRun& run, RowIds& ids, model::LatencyReport& report) {
  const Engine& engine = run.engine;
  const Plan& plan = run.plan;
  const auto& settings = engine.layout().settings;
  constexpr size_t kSkippable = 64;  // Racing CPUs take rows a little past the counter.
  const size_t used = std::min<size_t>(
      engine.layout().rows, settings.first_pool_row + load(engine.state().pool_rows) + kSkippable);
  std::vector<bool> has_bytes(plan.targets.size());
  std::vector<bool> has_thread(plan.targets.size());
  std::vector<bool> of_runq(plan.targets.size());
  for (const site& place : plan.sites) {
    of_runq.at(place.target) = is_runq(place);
    if (runs_in_thread(place)) has_thread.at(place.target) = true;
    if ((place.flags & SITE_RETURNS_BYTES) != 0) has_bytes.at(place.target) = true;
  }
  size_t index = 0;
  std::map<const model::Row*, row_key> first_keys;
  std::set<model::RowId> shared;
  engine.for_each_value(&Maps::rows, sizeof(row), used, [&](const std::byte* value) {
    const auto& raw = *reinterpret_cast<const row*>(value);
    const size_t number = index++;
    const bool other = number < settings.first_pool_row;
    if (!other && load(raw.lock) == 0) return;  // It is free.
    // A new row's key is whole only once it has a call, so the buckets come before it.
    model::Row calls = read_row(raw, run);
    if (calls.latency.empty()) return;
    const size_t target = other ? number : raw.key.target;
    if (!has_bytes.at(target)) calls.bytes.reset();
    if (!has_thread.at(target)) calls.events.reset();
    if (of_runq.at(target)) calls.delays = {calls.latency.sum_ns};
    if (has_thread.at(target) && plan.has(DELAYS)) calls.delays = {load(raw.lost_ns)};
    const auto [id, added] =
        ids.try_emplace(number, model::RowId{plan.targets.at(target).label, other});
    if (added && !other) run.names.name_row(raw.key, id->second);
    calls.partial = calls.partial && !id->second.other;
    if (added && calls.partial && settings.recycles_rows != 0)
      id->second.since_us = since_1970_us(raw.late_ns);
    model::Row& sum = report.rows[id->second];
    sum.merge(calls);
    report.ledger.recorded += calls.latency.count();
    const row_key& first = first_keys.try_emplace(&sum, raw.key).first->second;
    if (!std::ranges::equal(first.words, raw.key.words)) shared.insert(id->second);
  });
  mark_rows_of_many_ids(run, shared, report);
}

void read_slots(const Engine& engine, const Plan& plan, uint64_t now_ns, model::Ledger& ledger) {
  uint64_t earliest_ns = UINT64_MAX;
  ledger.in_flight_at_most = std::ranges::any_of(plan.sites, [](const site& place) {
    return (place.flags & (SITE_MAY_MISS_RETURN | SITE_MAY_UNWIND)) != 0;
  });
  for_each_slot(engine, [&](const Slot& slot) {
    slot.for_each_call([&](const frame& call, uint64_t start_ns) {
      if (slot.is_undecided(call, plan)) {
        ++ledger.dropped.undecided;
        return;
      }
      ++ledger.in_flight;
      earliest_ns = std::min(earliest_ns, start_ns);
    });
    ledger.entered += load(slot.header.entered);
  });
  if (ledger.in_flight > 0) ledger.oldest_in_flight_ns = now_ns - std::min(now_ns, earliest_ns);
}

/// Returns the calls that were dropped after their slots had counted them.
uint64_t read_drops(const Engine& engine, model::Dropped& dropped) {
  uint64_t withdrawn = 0;
  for (const drop_counts& counts : engine.drops()) {
    withdrawn += load(counts.withdrawn);
    dropped.unreadable += load(counts.unreadable);
    dropped.calls += load(counts.dropped);
  }
  return withdrawn;
}

}  // namespace

model::LatencyReport read_maps(const LoadedRun& run, RowIds& ids, uint64_t now_ns) {
  model::LatencyReport report{.by = run.names.titles()};
  auto& ledger = report.ledger;
  read_rows(run, ids, report);
  const struct state& state = run.engine.state();
  for (size_t reason = 0; reason < LOSS_COUNT; ++reason) {
    if (const auto count = load(state.lost[reason]))
      ledger.lost[model::kLossReasons.at(reason)] = count;
  }
  const uint64_t withdrawn = read_drops(run.engine, ledger.dropped);
  read_slots(run.engine, run.plan, now_ns, ledger);
  ledger.entered += load(state.entered_without_slot);
  ledger.entered -= std::min(ledger.entered, withdrawn + ledger.dropped.undecided);
  ledger.unmatched_returns = load(state.unmatched_returns);
  return report;
}

uint64_t read_entered(const Engine& engine) {
  model::Dropped dropped;
  const uint64_t withdrawn = read_drops(engine, dropped);
  uint64_t entered = load(engine.state().entered_without_slot);
  for_each_slot(engine, [&](const Slot& slot) { entered += load(slot.header.entered); });
  return entered - withdrawn;
}

}  // namespace readlat::trace
