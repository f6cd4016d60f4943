#pragma once

#include <deque>
#include <functional>
#include <map>
#include <unordered_map>

#include "trace/read/snapshot.h"

namespace readlat::trace {

/// Adds up, for each cell, what the programs leave to user space: its samples, the waits that its
/// calls had no room for, and the values of the calls that were drawn. Memory is bounded.
class Inspections {
 public:
  /// Gives a call's result as a single call has it.
  using DescribeCall = std::function<model::Call(const call_record&)>;
  /// Null if the report has no such row. It adds a cell that is not there, with no calls.
  using FindCell = std::function<model::Cell*(const cell_key&)>;

  Inspections(const LoadedRun& run, Stacks& stacks, Cgroups& cgroups, DescribeCall describe);

  /// These take the events in the order in which they were sent.
  void add_sample(std::string_view event);
  void add_wait(const spilled_wait& event);
  void add_call(const inspected_call& event);

  /// Call it once the cells have their counts.
  void fill(const FindCell& find, Waits& waits, model::LatencyReport& report);

 private:
  /// cell_key's two words.
  using CellKey = std::pair<uint64_t, uint64_t>;

  /// What belongs to calls of one owner that have not ended.
  struct Pending {
    /// The time of each, and its place in `samples_`.
    std::deque<std::pair<uint64_t, uint32_t>> samples;
    /// The time in each wait, by the start of its call and by its number.
    std::map<std::pair<uint64_t, uint32_t>, uint64_t> waits;
  };

  /// A value as the programs gave it. `source` is the index of one of the plan's, or a Source.
  struct Word {
    uint32_t site;
    int32_t source;
    uint64_t word;

    auto operator<=>(const Word&) const = default;
  };
  enum Source : int32_t { kResult = -1, kSize = -2, kCaller = -3 };

  struct Sums {
    /// By the cell that the call would be in without its interrupts, and by the sample's place.
    std::map<std::pair<CellKey, uint32_t>, uint64_t> samples;
    std::map<uint32_t, uint64_t> waits;
    model::Inspected inspected;
    std::map<int32_t, std::map<Word, model::Inspected>> values;
  };

  void forget_before(uint64_t owner, uint64_t time_ns);
  void settle(const inspected_call& event, Sums& sums);
  void count_values(const inspected_call& event, Sums& sums);
  void count(const Word& word, uint32_t weight, Sums& sums);
  const std::optional<model::NamedValue>& name(const Word& word);
  std::optional<model::NamedValue> name_caller(const Word& word) const;

  LoadedRun run_;
  Stacks& stacks_;
  Cgroups& cgroups_;
  DescribeCall describe_;
  std::map<model::Sample, uint32_t> places_;
  std::vector<const model::Sample*> samples_;
  std::unordered_map<uint64_t, Pending> pending_;
  std::map<CellKey, Sums> sums_;
  /// How often each value was counted, in any cell.
  std::map<Word, uint64_t> seen_;
  std::map<Word, std::optional<model::NamedValue>> names_;
  /// The entries of `pending_`, and those of `sums_` for values and for the rest.
  size_t pending_entries_ = 0;
  size_t value_entries_ = 0;
  size_t time_entries_ = 0;
  uint64_t dropped_samples_ = 0;
  uint64_t dropped_waits_ = 0;
  uint64_t dropped_values_ = 0;
};

}  // namespace readlat::trace
