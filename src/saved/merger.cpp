#include "saved/merger.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "base/units.h"

namespace readlat::saved {
namespace {

bool has(const std::vector<std::string>& names, const char* name) {
  return std::ranges::find(names, name) != names.end();
}

std::string kind_of(const model::LatencyReport& /*run*/) {
  return "latency";
}

std::string kind_of(const model::CounterReport& run) {
  return "counters " + model::series_of(run);
}

std::string kind_of(const model::Profile& run) {
  return "samples " + model::shape_of(run);
}

/// One run opens however many rows it has.
template <class Group>
void check_size(const Group& group) {
  if (group.sources.size() == 1 || group.sum.rows() <= kMaxRows) return;
  throw Error("the merged report passes the limit of " + format_count(kMaxRows, "row"),
              "Merge by fewer keys with --by, or fewer runs.");
}

std::string key_list(const std::vector<std::string>& keys) {
  return keys.empty() ? "none" : join(keys, ",");
}

}  // namespace

void Merger::note(const std::string& text) {
  if (noted_.insert(text).second) runs_.notes.push_back(text);
}

template <class Report>
model::RunInfo Merger::admit(const Report& run, const std::string& place) {
  auto info = run.info;
  if (info.parts.empty())
    info.parts = {part_of(info, info.id.empty() ? id_from(fingerprint(run)) : info.id)};
  for (const auto& part : info.parts) seen_.add(kind_of(run), part, place);
  runs_.sources.push_back(run.info);
  if (!info.missed_cpus.empty()) note(place + ": " + model::describe_missed_cpus(info));
  return info;
}

void Merger::add(const model::LatencyReport& run, const std::string& place) {
  latency_.sources.push_back(admit(run, place));
  latency_.sum.add(by_ ? model::regroup(run, *by_) : run);
  latency_keys_.insert(run.by);
  conditions_.insert(run.ledger.dropped.conditions);
  model::add_exactly(probes_skipped_, run.ledger.kernel_missed.value_or(0));
  check_size(latency_);
}

void Merger::add_to_heat_map(const model::LatencyReport& interval) {
  if (!by_) return runs_.heat_map.add(interval);
  runs_.heat_map.add(model::regroup(interval, *by_));
}

void Merger::add(const model::CounterReport& run, const std::string& place) {
  const auto shape = model::shape_of(run);
  const bool by_host = by_ && has(*by_, "host");
  if (by_ && by_->size() > (by_host ? 1U : 0U)) note("of --by, only host applies to counters");
  auto& group = counters_[shape + (by_host ? run.info.host : "")];
  group.sources.push_back(admit(run, place));
  group.sum.add(run);
  counter_shapes_.insert(shape);
}

void Merger::add_to_timeline(const model::CounterReport& interval) {
  const bool by_host = by_ && has(*by_, "host");
  counter_timelines_[model::series_of(interval) + (by_host ? interval.info.host : "")].add(
      interval);
}

void Merger::add(const model::Profile& run, const std::string& place) {
  auto& group = samples_[model::shape_of(run)];
  group.sources.push_back(admit(run, place));
  if (by_) {
    group.sum.add(model::regroup(run, model::with_implied_keys(*by_, run)));
  } else {
    group.sum.add(run);
  }
  sample_keys_.insert(run.keys);
  check_size(group);
}

void Merger::add(const model::EventList& run, const std::string& /*place*/) {
  if (!event_lists_.insert(fingerprint(run)).second)
    return note("a list of events was given twice");
  runs_.sources.push_back(run.info);
  runs_.events.push_back(run);
}

void Merger::note_keys(const std::set<std::vector<std::string>>& lists,
                       const std::vector<std::string>& kept, size_t hosts) {
  if (!by_ && std::ranges::any_of(lists, [&](auto& list) { return list.size() > kept.size(); })) {
    std::vector<std::string> names(lists.size());
    std::ranges::transform(lists, names.begin(), key_list);
    note(
        fmt::format("the runs have different --by keys ({}), so they are merged by those that "
                    "they share: {}",
                    join(names, "; "), key_list(kept)));
  }
  if (hosts > 1 && !has(kept, "host") && (has(kept, "pid") || has(kept, "tid"))) {
    note(fmt::format("equal ids on different hosts share a row; --by host,{} keeps them apart",
                     key_list(kept)));
  }
}

void Merger::finish_latency() {
  const auto& report =
      runs_.latency.emplace(latency_.sum.result(model::merge_info(latency_.sources)));
  // A run without intervals can have fewer keys than those with them.
  runs_.heat_map.regroup(report.by);
  note_keys(latency_keys_, report.by, model::hosts_of(latency_.sources).size());
  const bool joined = latency_.sources.size() > 1 || !latency_keys_.contains(report.by);
  if (joined && std::ranges::any_of(report.rows, [](auto& row) { return row.first.other; })) {
    note("some keys overflowed into (other), which may hold calls that belong to the named rows");
  }
  if (conditions_.size() > 1)
    note("the runs have different --where conditions, and so count different calls");
  if (!report.ledger.kernel_missed && probes_skipped_ > 0) {
    note(fmt::format("the kernels skipped at least {}; some keep no count",
                     format_count(probes_skipped_, "probe")));
  }
}

model::Runs Merger::finish() && {
  if (!latency_.sources.empty()) finish_latency();
  for (const auto& [shape, group] : counters_) {
    runs_.counters.push_back(group.sum.result(model::merge_info(group.sources)));
  }
  for (auto& [series, timeline] : counter_timelines_)
    runs_.counter_timelines.push_back(std::move(timeline));
  if (counter_shapes_.size() > 1) {
    note("counters that differ in their events, CPUs, cgroups or modes are not merged");
  }
  for (const auto& [shape, group] : samples_) {
    runs_.samples.push_back(group.sum.result(model::merge_info(group.sources)));
    if (samples_.size() == 1) {
      note_keys(sample_keys_, runs_.samples.back().keys, model::hosts_of(group.sources).size());
    }
  }
  if (samples_.size() > 1) note("samples that differ in their event, rate or mode are not merged");
  return std::move(runs_);
}

}  // namespace readlat::saved
