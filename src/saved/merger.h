#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/counters/merge.h"
#include "model/latency/merge.h"
#include "model/profile/merge.h"
#include "model/runs.h"
#include "saved/identity.h"

namespace readlat::saved {

constexpr size_t kMaxRows = 1'000'000;

/// The keys to report by. If it has no value, the keys that all the runs have are used.
using Grouping = std::optional<std::vector<std::string>>;

/// Merges whole runs, and notes what a reader of the result has to know.
class Merger {
 public:
  explicit Merger(Grouping by) : by_(std::move(by)) {}

  /// `place` says where the run is from.
  void add(const model::LatencyReport& run, const std::string& place);
  void add(const model::CounterReport& run, const std::string& place);
  void add(const model::Profile& run, const std::string& place);
  void add(const model::EventList& run, const std::string& place);

  void add_to_heat_map(const model::LatencyReport& interval);

  void add_to_timeline(const model::CounterReport& interval);

  /// The same words are noted once.
  void note(const std::string& text);

  model::Runs finish() &&;

 private:
  template <class Sum>
  struct Group {
    Sum sum;
    std::vector<model::RunInfo> sources;
  };

  /// Refuses a run that was seen before, which would count twice. The result has its `parts`.
  template <class Report>
  model::RunInfo admit(const Report& run, const std::string& place);
  void finish_latency();
  void note_keys(const std::set<std::vector<std::string>>& lists,
                 const std::vector<std::string>& kept, size_t hosts);

  Grouping by_;
  model::Runs runs_;
  SeenRuns seen_;
  std::set<uint64_t> event_lists_;
  std::set<std::string> noted_;

  Group<model::LatencySum> latency_;
  std::set<std::vector<std::string>> latency_keys_;
  uint64_t probes_skipped_ = 0;
  std::set<std::set<std::string>> conditions_;
  std::map<std::string, Group<model::CounterSum>> counters_;
  std::set<std::string> counter_shapes_;
  std::map<std::string, model::CounterTimeline> counter_timelines_;
  std::map<std::string, Group<model::ProfileSum>> samples_;
  std::set<std::vector<std::string>> sample_keys_;
};

}  // namespace readlat::saved
