#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/counters/event_list.h"
#include "model/counters/report.h"
#include "model/counters/timeline.h"
#include "model/latency/heat_map.h"
#include "model/latency/report.h"
#include "model/profile/profile.h"

namespace readlat::model {

/// All that one or more runs hold, merged as far as it can be.
struct Runs {
  /// One for each run.
  std::vector<RunInfo> sources;
  /// What a reader has to know about the figures.
  std::vector<std::string> notes;

  std::optional<LatencyReport> latency;
  /// Some of `latency` is from a run that ended before its total, so its counts are too low.
  bool latency_cut_off = false;
  HeatMap heat_map;
  /// These hold several reports if the runs could not be merged, or were to be kept apart.
  std::vector<CounterReport> counters;
  std::vector<Profile> samples;
  std::vector<EventList> events;
  /// The intervals of `counters`, kept apart as those are.
  std::vector<CounterTimeline> counter_timelines;
};

}  // namespace readlat::model
