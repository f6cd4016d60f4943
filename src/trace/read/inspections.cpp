#include "trace/read/inspections.h"

#include "base/bytes.h"
#include "model/explain/call_set.h"
#include "model/explain/wait_site.h"
#include "model/profile/profile.h"
#include "trace/read/stack_names.h"

namespace readlat::trace {
namespace {

constexpr size_t kMaxPlaces = 32'768;
constexpr size_t kMaxPending = 1'000'000;
constexpr size_t kMaxEntries = 250'000;
/// Past so many values of one kind, a cell takes only those that other cells have seen again.
constexpr size_t kMaxValuesOfKind = 128;

static_assert(WORTH_A_FILE_NS == model::kShortestWithFileNs);

cell_key as_key(const std::pair<uint64_t, uint64_t>& words) {
  return {.kind = words.first, .file = words.second};
}

/// The timer's interrupt makes the call that it samples longer. Left in the call's own cell, the
/// samples of short and typical calls would all be taken for the tail's. In a virtual machine, the
/// way into the interrupt and back, which is not measured, takes about as long as the rest.
cell_key without_interrupts(const inspected_call& event) {
  cell_key key = event.cell;
  const uint64_t ns = event.call.ns - std::min(event.call.ns, 2 * event.call.split[INTERRUPTED]);
  key.band = static_cast<__u16>(model::band_for(ns));
  if (key.cause == INTERRUPTED) key.cause = ON_CPU;
  if (ns < WORTH_A_FILE_NS) key.file = 0;
  return key;
}

/// The first cell that has calls, from `key` up to the band `last`; or null.
model::Cell* nearest_cell(const Inspections::FindCell& find, cell_key key, __u16 last) {
  for (; key.band <= last; key.band += BAND_BUCKETS) {
    if (model::Cell* cell = find(key); cell->count > 0) return cell;
  }
  return nullptr;
}

/// A number that is so far from 0 is most likely an address, which is not for reports.
bool may_be_address(uint64_t word) {
  constexpr uint64_t kLargestNumber = uint64_t{1} << 40;
  // The kernel's code is in the last 2 GiB.
  constexpr uint64_t kLargestNegative = uint64_t{1} << 23;
  return word > kLargestNumber && -word > kLargestNegative;
}

}  // namespace

Inspections::Inspections(const LoadedRun& run, Stacks& stacks, Cgroups& cgroups,
                         DescribeCall describe)
    : run_(run), stacks_(stacks), cgroups_(cgroups), describe_(std::move(describe)) {}

/// Nothing is sent at the end of a call that is lost, or that a condition drops at its return.
void Inspections::forget_before(uint64_t owner, uint64_t time_ns) {
  const auto found = pending_.find(owner);
  if (found == pending_.end()) return;
  auto& [samples, waits] = found->second;
  pending_entries_ -= samples.size() + waits.size();
  while (!samples.empty() && samples.front().first < time_ns) samples.pop_front();
  waits.erase(waits.begin(), waits.lower_bound({time_ns, 0}));
  pending_entries_ += samples.size() + waits.size();
  if (samples.empty() && waits.empty()) pending_.erase(found);
}

void Inspections::add_sample(std::string_view event) {
  const auto field = [event](size_t offset) { return load_unaligned<uint64_t>(&event[offset]); };
  auto sample = stacks_.sample(event);
  if (model::passes_reclaim(model::kernel_frames_of(sample)))
    sample.cgroup = cgroups_.name(field(offsetof(stack_event, cgroup)));
  forget_before(field(offsetof(stack_event, owners)), field(offsetof(stack_event, oldest_ns)));
  const bool is_full = pending_entries_ >= kMaxPending;
  if (is_full || (places_.size() >= kMaxPlaces && !places_.contains(sample))) {
    ++dropped_samples_;
    if (is_full) return;
    sample = {.frames = {model::kNoRoomFrame}};
  }
  const auto [place, added] = places_.try_emplace(std::move(sample), samples_.size());
  if (added) samples_.push_back(&place->first);
  for (size_t lane = 0; lane <= LANES; ++lane) {
    const uint64_t owner = field(offsetof(stack_event, owners) + lane * sizeof owner);
    if (owner == 0) continue;
    pending_[owner].samples.emplace_back(field(offsetof(stack_event, time_ns)), place->second);
    ++pending_entries_;
  }
}

void Inspections::add_wait(const spilled_wait& event) {
  if (pending_entries_ >= kMaxPending) {
    ++dropped_waits_;
    return;
  }
  const auto number = static_cast<uint32_t>(event.entry % (1U << WAIT_NUMBER_BITS));
  const auto [entry, added] = pending_[event.owner].waits.try_emplace({event.start_ns, number});
  entry->second += event.entry >> WAIT_NUMBER_BITS;
  pending_entries_ += added ? 1 : 0;
}

/// Gives the call's cell what has been kept for the call.
void Inspections::settle(const inspected_call& event, Sums& sums) {
  const auto found = pending_.find(event.owner);
  if (found == pending_.end()) return;
  auto& [samples, waits] = found->second;
  const auto add = [this](auto& totals, const auto& key, uint64_t amount, uint64_t& dropped) {
    if (time_entries_ >= kMaxEntries && !totals.contains(key)) {
      ++dropped;
      return;
    }
    const auto [entry, added] = totals.try_emplace(key);
    entry->second += amount;
    time_entries_ += added ? 1 : 0;
  };
  const uint64_t start_ns = event.call.start_ns;
  const cell_key quiet = without_interrupts(event);
  for (auto at = samples.rbegin(); at != samples.rend() && at->first >= start_ns; ++at) {
    if (at->first <= start_ns + event.call.ns)
      add(sums.samples, std::pair(CellKey(quiet.kind, quiet.file), at->second), 1,
          dropped_samples_);
  }
  auto wait = waits.lower_bound({start_ns, 0});
  for (; wait != waits.end() && wait->first.first == start_ns; --pending_entries_) {
    add(sums.waits, wait->first.second, wait->second, dropped_waits_);
    wait = waits.erase(wait);
  }
  if (event.is_outermost != 0) forget_before(event.owner, UINT64_MAX);
}

/// A kind of value that has filled its room in a cell is one of which most calls have their own,
/// such as an offset. That is no overflow: a value that can stand out comes back in the tail's
/// cells, and from then on every cell counts it.
void Inspections::count(const Word& word, uint32_t weight, Sums& sums) {
  auto& values = sums.values[word.source];
  if (!values.contains(word)) {
    const auto seen = seen_.find(word);
    if (values.size() >= kMaxValuesOfKind && (seen == seen_.end() || seen->second < 2)) return;
    if (value_entries_ >= kMaxEntries) {
      ++dropped_values_;
      return;
    }
    ++value_entries_;
  }
  values[word].merge({1, weight});
  ++seen_[word];
}

void Inspections::count_values(const inspected_call& event, Sums& sums) {
  const call_record& record = event.call;
  sums.inspected.merge({1, event.weight});
  const auto& planned = run_.plan.values.values;
  const unsigned target = run_.plan.sites.at(record.site).target;
  for (size_t index = 0; index < planned.size(); ++index) {
    const Word word{record.site, static_cast<int32_t>(index), record.values.words[index]};
    const auto& format = planned[index].formats.at(target);
    if (!planned[index].ranked_titles.contains(target) || !format) continue;
    if (!planned[index].shown && may_be_address(word.word)) continue;
    count(word, event.weight, sums);
    // The kernel keeps a text only while it is in use.
    const bool is_text =
        format->kind == ValueFormat::Kind::kString || format->kind == ValueFormat::Kind::kPeer;
    if (is_text && sums.values[word.source].contains(word)) name(word);
  }
  if (!run_.plan.values.ranks("ret", target) && !may_be_address(record.result))
    count({record.site, kResult, static_cast<uint64_t>(record.result)}, event.weight, sums);
  if (record.io.size != IO_UNKNOWN) count({record.site, kSize, record.io.size}, event.weight, sums);
  if (event.caller == KEY_GIVEN_UP) {
    ++dropped_values_;
  } else if (event.caller != 0 && !run_.plan.values.ranks("caller", target)) {
    count({record.site, kCaller, event.caller}, event.weight, sums);
  }
}

void Inspections::add_call(const inspected_call& event) {
  Sums& sums = sums_[{event.cell.kind, event.cell.file}];
  settle(event, sums);
  if (event.weight > 0) count_values(event, sums);
}

/// The stack is the one at the return. A return probe's has left the function already.
std::optional<model::NamedValue> Inspections::name_caller(const Word& word) const {
  const auto* stack = stacks_.find(word.word);
  if (stack == nullptr || stack->user.empty()) return std::nullopt;
  const site& place = run_.plan.sites.at(word.site);
  const std::string& target = run_.plan.target_of(word.site).label.name;
  auto caller = stack->user.begin();
  if (place.kind != SITE_USER) {
    caller = std::ranges::find_if_not(
        stack->user, [&](const auto& frame) { return only_passes_on(frame.place, target); });
  } else if ((place.flags & SITE_OWN_RETURNS) != 0) {
    const auto own = std::ranges::find_if(
        stack->user, [&](const auto& frame) { return target.ends_with(':' + frame.name); });
    caller = own == stack->user.end() ? own : own + 1;
  }
  if (caller == stack->user.end() || !caller->place.module) return std::nullopt;
  return model::NamedValue{place.kind == SITE_KERNEL ? "user caller" : "caller", caller->name};
}

const std::optional<model::NamedValue>& Inspections::name(const Word& word) {
  const auto [entry, added] = names_.try_emplace(word);
  auto& named = entry->second;
  if (!added) return named;
  const unsigned target = run_.plan.sites.at(word.site).target;
  if (word.source == kCaller) {
    named = name_caller(word);
  } else if (word.source == kSize) {
    named = {"size", std::to_string(word.word)};
  } else if (word.source == kResult) {
    const auto call = describe_({.site = word.site, .result = static_cast<int64_t>(word.word)});
    if (call.result) named = {"ret", call.error.value_or(std::to_string(*call.result))};
  } else if (const auto text =
                 model::key_text(run_.names.values().name(word.source, target, word.word))) {
    named = {run_.plan.values.values.at(word.source).ranked_titles.at(target), *text};
  }
  return named;
}

void Inspections::fill(const FindCell& find, Waits& waits, model::LatencyReport& report) {
  for (const auto& [key, sums] : sums_) {
    model::Cell* cell = find(as_key(key));
    if (cell == nullptr) continue;
    for (const auto& [place, count] : sums.samples) {
      model::Cell* quiet = nearest_cell(find, as_key(place.first), as_key(key).band);
      (quiet != nullptr ? quiet : cell)->samples[*samples_.at(place.second)] += count;
    }
    for (const auto& [number, ns] : sums.waits) cell->waits[waits.describe(number)] += ns;
    cell->inspected.merge(sums.inspected);
    for (const auto& [source, values] : sums.values) {
      for (const auto& [word, calls] : values) {
        // Many values come only once, and would make a saved run large for nothing.
        if (seen_.at(word) == 1 && source != kCaller) continue;
        if (const auto& named = name(word)) cell->values[*named].merge(calls);
      }
    }
  }
  report.dropped_samples += dropped_samples_;
  report.dropped_waits += dropped_waits_;
  report.dropped_values += dropped_values_;
}

}  // namespace readlat::trace
