#include "model/explain/breakdown.h"

#include <numeric>

#include "model/merge.h"

namespace readlat::model {

uint64_t total_of(const Split& split) {
  return std::accumulate(split.begin(), split.end(), uint64_t{0});
}

const char* activity_name(Activity activity) {
  constexpr std::array<const char*, kActivities> kNames = {"on_cpu", "runqueue", "interruptible",
                                                           "uninterruptible", "irq"};
  return kNames.at(static_cast<size_t>(activity));
}

void Inspected::merge(const Inspected& other) {
  add_exactly(seen, other.seen);
  add_exactly(weight, other.weight);
}

void Cell::merge(const Cell& other) {
  if (count == 0) {
    bytes_asked = other.bytes_asked;
    counters = other.counters;
  } else if (other.count > 0) {
    add_if_both(bytes_asked, other.bytes_asked);
    add_counts(counters, other.counters);
  }
  add_exactly(count, other.count);
  for (size_t i = 0; i < kActivities; ++i) add_exactly(ns[i], other.ns[i]);
  add_exactly(page_faults, other.page_faults);
  add_exactly(context_switches, other.context_switches);
  for (const auto& [wait, time] : other.waits) add_exactly(waits[wait], time);
  for (const auto& [sample, number] : other.samples) add_exactly(samples[sample], number);
  inspected.merge(other.inspected);
  for (const auto& [value, calls] : other.values) values[value].merge(calls);
}

void Breakdown::merge(const Breakdown& other) {
  for (const auto& [id, cell] : other.cells) cells[id].merge(cell);
  add_exactly(unexplained, other.unexplained);
}

}  // namespace readlat::model
