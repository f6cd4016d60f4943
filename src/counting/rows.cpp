#include "counting/rows.h"

#include <set>

#include "base/escape.h"
#include "events/open.h"

namespace readlat::counting {
namespace {

using events::Reach;
using model::CounterRow;
using model::CounterStatus;

model::CounterMode mode_of(const perf_event_attr& attr, bool user_only) {
  if (events::is_clock(attr)) return model::CounterMode::kAll;
  if (attr.exclude_user && attr.exclude_kernel) return model::CounterMode::kHypervisor;
  if (user_only || attr.exclude_kernel) return model::CounterMode::kUser;
  return attr.exclude_user ? model::CounterMode::kKernel : model::CounterMode::kAll;
}

model::Tally tally(const events::Event& event, const std::vector<Sample>& samples) {
  std::vector<model::Reading> readings;
  std::map<std::optional<size_t>, model::Reading> pooled;
  for (const auto& sample : samples) {
    if (event.reach == Reach::kEveryKindOfCore && sample.cpu == kAnyCpu) {
      pooled[sample.subject].pool(sample.reading);
    } else {
      readings.push_back(sample.reading);
    }
  }
  for (const auto& [subject, reading] : pooled) readings.push_back(reading);
  auto sum = model::add_up(readings);
  if (event.snapshot) sum.estimate = sum.sum.raw;
  return sum;
}

/// What goes before `measures`, so that no ratio mixes counts of different parts of the machine.
std::string part_of_machine(const events::Event& event, const events::Encoding& encoding) {
  const bool partial = event.machine_wide() || event.reach == Reach::kSomeKindsOfCore;
  if (partial) return encoding.pmu + "/";
  if (events::is_software(encoding.attr)) return "";
  return encoding.attr.exclude_host ? "guest/" : encoding.attr.exclude_guest ? "host/" : "";
}

CounterRow make_row(const PlannedEvent& planned, const std::vector<Sample>& samples) {
  const auto& event = planned.event;
  const auto encoding = planned.is_time() ? events::Encoding() : event.encodings.front();
  const bool user_only = std::ranges::any_of(samples, &Sample::user_only);
  CounterRow row{.event = escape_name(event.name),
                 .measures = escape_name(part_of_machine(event, encoding) + event.canonical),
                 .group = planned.group,
                 .mode = mode_of(encoding.attr, user_only),
                 .user_only = user_only && !events::is_clock(encoding.attr),
                 .snapshot = event.snapshot,
                 .scale = event.scale,
                 .unit = escape_name(event.unit)};
  for (const auto& sample : samples) {
    if (sample.reason != nullptr) row.reason = sample.reason;
  }
  // A sum over only some of its parts would pass for the whole.
  if (!std::ranges::all_of(samples, &Sample::supported)) {
    row.status = CounterStatus::kNotSupported;
    return row;
  }
  row.tally = tally(event, samples);
  if ((user_only || encoding.attr.exclude_kernel != 0) &&
      events::happens_in_kernel(encoding.attr)) {
    row.reason = "it happens in the kernel";
  } else if (row.reason.empty() && row.tally.sum.running_ns == 0) {
    row.reason = row.tally.sum.enabled_ns == 0 ? model::kNothingRan : "no counter was free";
  }
  if (!row.reason.empty()) row.status = CounterStatus::kNotCounted;
  return row;
}

void pay(uint64_t& count, uint64_t& debt) {
  const uint64_t paid = std::min(count, debt);
  count -= paid;
  debt -= paid;
}

}  // namespace

std::vector<CounterRow> RowMaker::interval(const std::vector<Sample>& samples) {
  auto changes = samples;
  for (size_t i = 0; i < previous_.size(); ++i) {
    if (plan_.events[samples[i].event].event.snapshot) continue;
    changes[i].reading = samples[i].reading.since(previous_[i].reading);
  }
  for (auto& change : changes) {
    if (change.total_only)
      change = {.event = change.event, .reason = "it is known only at the end"};
  }
  previous_ = samples;
  return make(changes, debts_);
}

std::vector<CounterRow> RowMaker::total(const std::vector<Sample>& samples) const {
  Debts debts;
  return make(samples, debts);
}

std::vector<CounterRow> RowMaker::make(const std::vector<Sample>& samples, Debts& debts) const {
  std::map<Key, std::vector<Sample>> cells;
  std::set<size_t> opened;
  std::set<std::optional<size_t>> active{std::nullopt};
  for (const auto& sample : samples) {
    Key key{.event = sample.event};
    if (!cgroups_.empty()) key.cgroup = sample.subject;
    if (plan_.per_cpu && sample.cpu != kAnyCpu) key.cpu = sample.cpu;
    cells[key].push_back(sample);
    opened.insert(sample.event);
    if (key.cgroup && (sample.reading.enabled_ns > 0 || !cgroups_[*key.cgroup].parent)) {
      active.insert(key.cgroup);
    }
  }
  for (size_t event = 0; event < plan_.events.size(); ++event) {
    if (!opened.contains(event)) cells[{.event = event}];
  }

  Rows rows;
  for (const auto& [key, parts] : cells) {
    if (!active.contains(key.cgroup)) continue;
    CounterRow& row = rows[key] = make_row(plan_.events[key.event], parts);
    row.cpu = key.cpu;
    if (key.cgroup) row.cgroup = cgroups_[*key.cgroup].path;
  }
  keep_own_counts(rows, debts);
  std::vector<CounterRow> list;
  list.reserve(rows.size());
  for (auto& [key, row] : rows) list.push_back(std::move(row));
  return list;
}

// The kernel counts a cgroup with its descendants. A child is read a moment after its parent, and
// can be ahead of it; that excess is taken off the parent's next interval, so that they add up.
void RowMaker::keep_own_counts(Rows& rows, Debts& debts) const {
  for (const auto& [key, row] : rows) {
    if (!key.cgroup || !cgroups_[*key.cgroup].parent) continue;
    auto& debt = debts[{cgroups_[*key.cgroup].parent, key.cpu, key.event}];
    debt.sum.raw += row.tally.sum.raw;
    debt.estimate += row.tally.estimate;
  }
  for (auto& [key, debt] : debts) {
    const auto parent = rows.find(key);
    if (parent == rows.end()) continue;
    pay(parent->second.tally.sum.raw, debt.sum.raw);
    pay(parent->second.tally.estimate, debt.estimate);
  }
}

}  // namespace readlat::counting
