#include "model/explain/call_set.h"

#include <algorithm>

namespace readlat::model {

Cause cause_of(Activity activity) {
  constexpr std::array<Cause, kActivities> kOf = {Cause::kOnCpu, Cause::kRunqueue, Cause::kBlocked,
                                                  Cause::kBlocked, Cause::kIrq};
  return kOf.at(static_cast<size_t>(activity));
}

uint64_t time_in(const Split& split, Cause cause) {
  uint64_t ns = 0;
  for (size_t i = 0; i < kActivities; ++i) {
    if (cause_of(static_cast<Activity>(i)) == cause) ns += split[i];
  }
  return ns;
}

const char* cause_name(Cause cause) {
  constexpr std::array kNames = {"on_cpu", "runqueue", "blocked", "irq"};
  return kNames.at(static_cast<size_t>(cause));
}

double ratio(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

void Mean::add(const std::optional<uint64_t>& value, uint64_t calls) {
  if (!value) return;
  sum += static_cast<double>(*value);
  count += calls;
}

std::optional<double> Mean::value() const {
  if (count == 0) return std::nullopt;
  return sum / static_cast<double>(count);
}

void CallSet::add(const CellId& id, const Cell& cell, bool idle_calls) {
  if (cell.count == 0) return;
  from_ns = count == 0 ? bucket_min(id.band) : std::min(from_ns, bucket_min(id.band));
  to_ns = std::max(to_ns, bucket_max(id.band + kBandBuckets - 1) + 1);
  count += cell.count;
  for (size_t i = 0; i < kActivities; ++i) ns[i] += cell.ns[i];
  page_faults.add(cell.page_faults, cell.count);
  context_switches.add(cell.context_switches, cell.count);
  bytes_asked.add(cell.bytes_asked, cell.count);
  for (const auto& [name, value] : cell.counters) counters[name].add(value, cell.count);
  for (const auto& [wait, time] : cell.waits) waits[wait] += time;
  for (const auto& [sample, number] : cell.samples) samples[sample] += number;
  inspected += cell.inspected.seen;
  has_arguments |= std::ranges::any_of(
      cell.values, [](const auto& value) { return value.first.name.starts_with("arg"); });
  causes[cause_of(id.cause)] += cell.count;
  const auto add_to = [&cell](Amount& amount) {
    amount.count += cell.count;
    amount.ns += total_of(cell.ns);
  };
  if (id.file) add_to(files[*id.file]);
  if (idle_calls) add_to(idle);
  add_to(bands[id.band]);
}

double CallSet::share_of(Cause cause) const {
  return ratio(time_in(ns, cause), total_ns());
}

std::array<Cause, kCauses.size()> CallSet::causes_against(const CallSet& base) const {
  auto order = kCauses;
  std::ranges::stable_sort(order, std::greater(), [&](Cause cause) {
    const double own = ratio(time_in(ns, cause), count);
    return std::pair(own - ratio(time_in(base.ns, cause), base.count), own);
  });
  return order;
}

bool CallSet::is_simply_larger_than(const CallSet& base) const {
  // Below this a call's fixed cost outweighs its bytes, and cost per byte says nothing.
  constexpr double kLargeBytes = 32 * 1024;
  // A size counts as larger from this factor on. Large copies do not fit in the CPU's caches, so
  // they may also cost this many times as much per byte.
  constexpr double kSizeFactor = 2;
  // A tiny call costs about as much as one that copies a page.
  constexpr double kPageBytes = 4096;
  const double bytes = bytes_asked.value().value_or(0);
  const double base_bytes = base.bytes_asked.value().value_or(0);
  if (base_bytes == 0 || bytes < std::max(kLargeBytes, kSizeFactor * base_bytes) || is_idle())
    return false;
  // A read from a disk can be cheaper per byte than a tiny one from the cache.
  const Cause cause = causes_against(base).front();
  if (cause != Cause::kOnCpu && cause != base.causes_against({}).front()) return false;
  return ratio(mean_ns(), base.mean_ns()) <= kSizeFactor * bytes / std::max(base_bytes, kPageBytes);
}

std::vector<std::pair<Wait, uint64_t>> CallSet::ranked_waits() const {
  std::vector<std::pair<Wait, uint64_t>> ranked(waits.begin(), waits.end());
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<Wait, uint64_t>::second);
  return ranked;
}

}  // namespace readlat::model
