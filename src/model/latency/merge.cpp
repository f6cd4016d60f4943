#include "model/latency/merge.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "model/explain/idle.h"

namespace readlat::model {
namespace {

constexpr std::string_view kBothBackends = "fentry+kprobe";
constexpr size_t kMaxRunningCalls = 1000;

/// As in the busiest overflow row, or else the key with the most values.
std::vector<size_t> keys_to_give_up(const LatencyReport& report) {
  std::vector<size_t> positions;
  for (const auto* row : report.ranked()) {
    for (size_t position = 0; position < report.by.size(); ++position) {
      if (row->first.has_given_up(position)) positions.push_back(position);
    }
    if (!positions.empty()) return positions;
  }
  std::vector<std::set<KeyValue>> values(report.by.size());
  for (const auto& [id, row] : report.rows) {
    for (size_t position = 0; position < values.size(); ++position)
      values[position].insert(id.key[position]);
  }
  return {static_cast<size_t>(std::ranges::max_element(values, {}, &std::set<KeyValue>::size) -
                              values.begin())};
}

void keep_longest(std::vector<Call>& calls, const std::vector<Call>& more, size_t most) {
  calls.insert(calls.end(), more.begin(), more.end());
  std::ranges::stable_sort(calls, std::greater(), &Call::latency_ns);
  calls.resize(std::min(calls.size(), most));
}

std::vector<Call> not_idle_calls(const LatencyReport& report) {
  if (!report.slowest_not_idle.empty()) return report.slowest_not_idle;
  const IdleRule rule = report.tail.idle == IdleRule::kDrop ? IdleRule::kDrop : IdleRule::kAuto;
  auto calls = report.slowest;
  std::erase_if(calls, [rule](const Call& call) { return is_idle(call, rule); });
  return calls;
}

/// For --tail and for --idle, the first run that has the option decides.
void merge_tail(Tail& sum, const Tail& more) {
  const IdleRule idle = sum.idle == IdleRule::kAuto ? more.idle : sum.idle;
  if (sum == Tail{.idle = sum.idle}) sum = more;
  sum.idle = idle;
}

/// The options are only for the commands that a report suggests, so those that differ can go.
void merge_top(std::optional<TopRun>& sum, const std::optional<TopRun>& more) {
  if (sum.has_value() != more.has_value()) {
    throw Error(
        "a run of readlat top cannot be merged with an ordinary run, which lacks lost times",
        "Report them one at a time. readlat diff can set them side by side.");
  }
  if (!sum) return;
  if (sum->has_targets != more->has_targets) {
    throw Error(
        "a run of readlat top with targets cannot be merged with one without, which leaves "
        "out idle calls",
        "Report them one at a time.");
  }
  if (sum->target_options != more->target_options) sum->target_options.clear();
  if (sum->whom_options != more->whom_options) sum->whom_options.clear();
  sum->had_command &= more->had_command;
}

}  // namespace

void merge_row(LatencyReport::Rows& rows, RowId id, const Row& row) {
  const auto [at, added] = rows.try_emplace(std::move(id), row);
  if (added) return;
  Row& sum = at->second;
  if (row.latency.empty()) {
    if (row.delays) (sum.delays ? *sum.delays : sum.delays.emplace()).merge(*row.delays);
  } else {
    if (sum.latency.empty()) sum = {.delays = std::move(sum.delays)};
    sum.merge(row);
  }
  if (sum.delays) sum.delays->trim();
}

void merge_ledger(Ledger& sum, const Ledger& more, SumOf parts) {
  add_exactly(sum.entered, more.entered);
  add_exactly(sum.recorded, more.recorded);
  add_exactly(sum.unmatched_returns, more.unmatched_returns);
  for (const auto& [reason, count] : more.lost) add_exactly(sum.lost[reason], count);
  add_if_both(sum.kernel_missed, more.kernel_missed);
  add_exactly(sum.skipped_unseen, more.skipped_unseen);
  sum.dropped.conditions.insert(more.dropped.conditions.begin(), more.dropped.conditions.end());
  add_exactly(sum.dropped.calls, more.dropped.calls);
  add_exactly(sum.dropped.unreadable, more.dropped.unreadable);

  if (parts == SumOf::kIntervals) {
    sum.in_flight = sum.dropped.undecided = 0;
    sum.in_flight_at_most = false;
    sum.oldest_in_flight_ns.reset();
  }
  const auto age_unknown = [](const Ledger& ledger) {
    return ledger.in_flight > 0 && !ledger.oldest_in_flight_ns;
  };
  sum.oldest_in_flight_ns = age_unknown(sum) || age_unknown(more)
                                ? std::nullopt
                                : std::max(sum.oldest_in_flight_ns, more.oldest_in_flight_ns);
  add_exactly(sum.in_flight, more.in_flight);
  add_exactly(sum.dropped.undecided, more.dropped.undecided);
  sum.in_flight_at_most |= more.in_flight_at_most;
}

std::string shape_of(const LatencyReport& report) {
  std::string shape;
  for (const auto& key : report.by) shape += key + ',';
  for (const auto& target : report.targets) shape += '\n' + target.name + ' ' + target.backend;
  return shape;
}

RowId Regrouping::operator()(const RowId& id) const {
  RowId grouped{.target = id.target};
  for (const size_t position : positions_) {
    if (position == host_position_) {
      grouped.key.emplace_back(host_);
    } else {
      grouped.key.push_back(id.has_given_up(position) ? GivenUp() : id.key[position]);
    }
  }
  grouped.normalize(positions_.size());
  return grouped;
}

LatencyReport regroup(const LatencyReport& report, const std::vector<std::string>& by) {
  const Regrouping regrouped(report.by, by, report.info.host);
  LatencyReport result = report;
  if (by == report.by) return result;
  result.by = by;
  result.rows.clear();
  for (const auto& [id, row] : report.rows) merge_row(result.rows, regrouped(id), row);
  for (Call& call : result.running) {
    if (call.lost_ns) call.key = regrouped({.key = call.key}).key;
  }
  // The calls that a row had missed may have joined it.
  if (result.overflowed_calls() > 0) return result;
  for (auto& [id, row] : result.rows) row.partial = false;
  return result;
}

void keep_top_rows(LatencyReport& report, size_t most) {
  auto ranked = report.ranked();
  std::erase_if(ranked, [](const auto* row) { return row->first.other; });
  if (report.by.empty() || ranked.size() <= most) return;
  const auto given_up = keys_to_give_up(report);
  for (const auto* least : std::span(ranked).subspan(most)) {
    RowId id = least->first;
    Row row = least->second;
    report.rows.erase(id);
    for (const size_t position : given_up) id.key.at(position) = GivenUp();
    id.normalize(report.by.size());
    row.partial = false;
    merge_row(report.rows, std::move(id), row);
  }
}

Target identity_of(const Target& target) {
  const bool kernel_function = target.backend == "fentry" || target.backend == "kprobe";
  return {.name = target.name,
          .backend = kernel_function ? std::string(kBothBackends) : target.backend,
          .substitute_for = target.substitute_for};
}

void LatencySum::add_target(const Target& target) {
  const auto [at, added] = methods_.try_emplace(identity_of(target));
  if (added) sum_.targets.push_back(at->first);
  at->second.backends.insert(target.backend);
  if (target.substitute_reason) at->second.reasons.insert(*target.substitute_reason);
}

void LatencySum::add_calls(const LatencyReport& report) {
  if (report.slowest.size() < report.ledger.recorded) {
    most_slowest_ = std::min(most_slowest_, report.slowest.size());
  }
  keep_longest(sum_.slowest, report.slowest, most_slowest_);
  lists_not_idle_ |= !report.slowest_not_idle.empty();
  keep_longest(sum_.slowest_not_idle, not_idle_calls(report), most_slowest_);
  if (report.top && parts_ == SumOf::kIntervals) sum_.running.clear();
  // A stuck call's time is in no row, so none may be left out.
  keep_longest(sum_.running, report.running, report.top ? SIZE_MAX : kMaxRunningCalls);
}

void LatencySum::add(const LatencyReport& report) {
  if (empty_) {
    sum_.by = report.by;
    sum_.ledger.kernel_missed = 0;
    sum_.top = report.top;
    empty_ = false;
  }
  merge_top(sum_.top, report.top);
  if (const auto shared = shared_keys(sum_.by, report.by); shared != sum_.by) {
    sum_ = regroup(sum_, shared);
  }
  if (report.by != sum_.by) {
    add(regroup(report, sum_.by));
    return;
  }
  for (const auto& target : report.targets) add_target(target);
  for (const auto& [id, row] : report.rows) {
    add_exactly(all_calls_, row.latency.count());
    add_exactly(all_ns_, row.latency.sum_ns);
    if (row.delays) add_exactly(all_lost_ns_, row.delays->lost_ns);
    add_target(id.target);
    merge_row(sum_.rows, {identity_of(id.target), id.other, id.key}, row);
  }
  merge_ledger(sum_.ledger, report.ledger, parts_);
  add_calls(report);
  merge_tail(sum_.tail, report.tail);
  for (const auto& [count, name, noun, effect] : kOverflows)
    add_exactly(sum_.*count, report.*count);
  // The least, so that what is said of the probe's share holds for every run.
  for (const auto& [backend, ns] : report.empty_call_ns) {
    uint64_t& least = sum_.empty_call_ns.try_emplace(backend, ns).first->second;
    least = std::min(least, ns);
  }
  for (const auto& gap : kGaps) add_exactly(sum_.*gap.count, report.*gap.count);
  sum_.lossy_rows.insert(sum_.lossy_rows.end(), report.lossy_rows.begin(), report.lossy_rows.end());
  keep_worst(sum_.lossy_rows);
  if (const auto skipped = report.slow_calls_skipped) {
    add_exactly(sum_.slow_calls_skipped.emplace(sum_.slow_calls_skipped.value_or(0)), *skipped);
  }
}

Target LatencySum::described(Target identity) const {
  const auto& [backends, reasons] = methods_.at(identity);
  if (backends.size() == 1) identity.backend = *backends.begin();
  if (!reasons.empty()) identity.substitute_reason = list_briefly({reasons.begin(), reasons.end()});
  return identity;
}

LatencyReport LatencySum::result(const RunInfo& info) const {
  LatencyReport report = sum_;
  report.info = info;
  if (!lists_not_idle_) report.slowest_not_idle.clear();
  report.rows.clear();
  for (auto& target : report.targets) target = described(target);
  for (const auto& [id, row] : sum_.rows) {
    report.rows.emplace(RowId{described(id.target), id.other, id.key}, row);
  }
  return report;
}

}  // namespace readlat::model
