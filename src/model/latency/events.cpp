#include "model/latency/events.h"

#include "model/merge.h"

namespace readlat::model {

void add_counts(EventCounts& total, const EventCounts& more) {
  for (const auto& [event, count] : more) total.try_emplace(event);
  for (auto& [event, count] : total) add_if_both(count, count_of(more, event));
}

std::optional<uint64_t> count_of(const EventCounts& counts, const std::string& event) {
  const auto found = counts.find(event);
  return found == counts.end() ? std::nullopt : found->second;
}

void RowEvents::merge(const RowEvents& other) {
  if (calls == 0) sums = other.sums;
  if (calls > 0 && other.calls > 0) add_counts(sums, other.sums);
  add_exactly(calls, other.calls);
}

RowEvents RowEvents::since(const RowEvents& earlier) const {
  if (earlier.calls == 0) return *this;
  RowEvents change{calls - earlier.calls, sums};
  for (auto& [event, count] : change.sums) {
    const auto before = count_of(earlier.sums, event);
    count = count && before ? std::optional(*count - *before) : std::nullopt;
  }
  return change;
}

}  // namespace readlat::model
