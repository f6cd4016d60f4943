#include "model/latency/report.h"

#include <algorithm>

#include "base/units.h"
#include "model/merge.h"

namespace readlat::model {
namespace {

std::optional<uint64_t> gain(const std::optional<uint64_t>& now,
                             const std::optional<uint64_t>& earlier) {
  if (!now) return std::nullopt;
  return *now - earlier.value_or(0);
}

}  // namespace

KeyValue unsigned_key(uint64_t number) {
  return number > INT64_MAX ? KeyValue(number) : KeyValue(static_cast<int64_t>(number));
}

std::optional<std::string> key_text(const KeyValue& value) {
  if (const auto* number = std::get_if<int64_t>(&value)) return std::to_string(*number);
  if (const auto* number = std::get_if<uint64_t>(&value)) return std::to_string(*number);
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  return std::nullopt;
}

void RowId::normalize(size_t count) {
  while (!key.empty() && has_given_up(key.size() - 1)) key.pop_back();
  other = key.size() < count || std::ranges::count(key, KeyValue(GivenUp())) > 0;
}

std::optional<double> Row::bytes_per_second() const {
  if (!bytes || latency.sum_ns == 0) return std::nullopt;
  return static_cast<double>(*bytes) * 1e9 / static_cast<double>(latency.sum_ns);
}

void Row::merge(const Row& other) {
  if (breakdown || other.breakdown) {
    if (!breakdown) breakdown = {.unexplained = latency.count()};
    breakdown->merge(other.breakdown.value_or(Breakdown{.unexplained = other.latency.count()}));
  }
  for (const auto figure : {&Row::self_ns, &Row::bytes}) {
    auto& sum = this->*figure;
    if (latency.empty() && !sum) {
      sum = other.*figure;
    } else if (!other.latency.empty() || other.*figure) {
      add_if_both(sum, other.*figure);
    }
  }
  if (other.events) (events ? *events : events.emplace()).merge(*other.events);
  if (other.delays) (delays ? *delays : delays.emplace()).merge(*other.delays);
  partial |= other.partial;
  latency.merge(other.latency);
}

Row Row::since(const Row& earlier) const {
  const uint64_t lost_before = earlier.delays ? earlier.delays->lost_ns : 0;
  return {.latency = latency.since(earlier.latency),
          .self_ns = gain(self_ns, earlier.self_ns),
          .bytes = gain(bytes, earlier.bytes),
          .events = events && earlier.events ? events->since(*earlier.events) : events,
          .delays = delays ? std::optional(Delays{delays->lost_ns - lost_before}) : std::nullopt,
          .partial = partial && earlier.latency.empty()};
}

uint64_t Ledger::total_lost() const {
  uint64_t total = 0;
  for (const auto& [reason, count] : lost) total += count;
  return total;
}

Ledger Ledger::without_exits() const {
  Ledger rest = *this;
  rest.lost.erase("never_returned");
  return rest;
}

double Ledger::lost_share() const {
  const uint64_t calls = std::max(entered, total_lost());
  return calls == 0 ? 0 : static_cast<double>(total_lost()) / static_cast<double>(calls);
}

void Ledger::settle(uint64_t entered_before) {
  const uint64_t ended = recorded + total_lost();
  entered = std::max(ended + in_flight, entered_before);
  in_flight = entered - ended;
}

Ledger Ledger::since(const Ledger& earlier) const {
  Ledger change = *this;
  change.carried_over = earlier.in_flight;
  change.entered -= earlier.entered;
  change.recorded -= earlier.recorded;
  change.unmatched_returns -= earlier.unmatched_returns;
  change.skipped_unseen -= earlier.skipped_unseen;
  change.dropped.calls -= earlier.dropped.calls;
  change.dropped.unreadable -= earlier.dropped.unreadable;
  change.kernel_missed = gain(kernel_missed, earlier.kernel_missed);
  for (const auto& [reason, count] : earlier.lost) change.lost[reason] -= count;
  std::erase_if(change.lost, [](const auto& entry) { return entry.second == 0; });
  return change;
}

std::vector<const LatencyReport::Rows::value_type*> LatencyReport::ranked() const {
  std::vector<const Rows::value_type*> order;
  order.reserve(rows.size());
  for (const auto& row : rows) order.push_back(&row);
  std::ranges::stable_sort(order, std::greater(),
                           [](const auto* row) { return row->second.latency.sum_ns; });
  return order;
}

Histogram LatencyReport::total(const Target* target) const {
  Histogram all;
  auto at = target == nullptr ? rows.begin() : rows.lower_bound({.target = *target});
  for (; at != rows.end() && (target == nullptr || at->first.target == *target); ++at) {
    all.merge(at->second.latency);
  }
  return all;
}

uint64_t LatencyReport::overflowed_calls() const {
  uint64_t calls = 0;
  for (const auto& [id, row] : rows) calls += id.other ? row.latency.count() : 0;
  return calls;
}

size_t LatencyReport::partial_rows() const {
  return std::ranges::count_if(rows, [](const auto& row) { return row.second.partial; });
}

std::vector<std::string> describe_overflows(const LatencyReport& report) {
  std::vector<std::string> lines;
  for (const Overflow& overflow : kOverflows) {
    if (const uint64_t count = report.*overflow.count)
      lines.push_back(format_count(count, overflow.noun) + " found no room, so " + overflow.effect);
  }
  return lines;
}

std::vector<std::string> describe_gaps(const LatencyReport& report) {
  std::vector<std::string> lines;
  for (const auto& gap : kGaps) {
    if (report.*gap.count > 0)
      lines.push_back(std::string(gap.what) + ": " + format_count(report.*gap.count));
  }
  for (const auto& row : report.lossy_rows) lines.push_back(row.text());
  return lines;
}

LatencyReport Intervals::next(const LatencyReport& total, const RunInfo& info) {
  LatencyReport interval{.info = info,
                         .targets = total.targets,
                         .by = total.by,
                         .ledger = total.ledger.since(ledger_)};
  ledger_ = total.ledger;
  if (total.retired_calls && reported_.size() > total.rows.size())
    std::erase_if(reported_, [&](const auto& entry) { return !total.rows.contains(entry.first); });
  auto next = reported_.begin();
  for (const auto& [id, row] : total.rows) {
    if (next == reported_.end() || next->first != id) next = reported_.try_emplace(next, id);
    Row& reported = next++->second;
    Row change = row.since(reported);
    // A snapshot can hold a call's time and not yet its count. That waits for the next interval.
    const bool changed = !change.latency.empty();
    if (changed) reported = row;
    if (changed || total.by.empty()) {
      interval.rows.emplace_hint(interval.rows.end(), id,
                                 changed ? std::move(change) : row.since(row));
    }
  }
  return interval;
}

}  // namespace readlat::model
