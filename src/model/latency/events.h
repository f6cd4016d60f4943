#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace readlat::model {

/// Counts by the names of the -e events. An event that could not be counted has no value.
using EventCounts = std::map<std::string, std::optional<uint64_t>>;

/// Adds `more` to `total`. An event that only one of them counted has no value afterwards.
void add_counts(EventCounts& total, const EventCounts& more);

/// The count of one event, if `counts` has it.
std::optional<uint64_t> count_of(const EventCounts& counts, const std::string& event);

/// The -e events inside a row's calls.
struct RowEvents {
  /// The calls that `sums` cover. A call is left out if one of its counters could not be read.
  /// While this is 0, the sums measure nothing.
  uint64_t calls = 0;
  EventCounts sums;

  void merge(const RowEvents& other);
  RowEvents since(const RowEvents& earlier) const;
};

}  // namespace readlat::model
