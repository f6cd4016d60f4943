#pragma once

#include <linux/perf_event.h>

#include <string>
#include <vector>

#include "events/catalogue.h"
#include "events/open.h"
#include "model/profile/profile.h"
#include "sample/options.h"
#include "sample/records.h"

namespace readlat::sample {

/// The event that will be sampled on this machine.
struct Plan {
  /// Each encoding's attr is complete, but for how it follows tasks.
  events::Event event;
  model::Sampling sampling;
  /// Where the plan differs from what was asked for.
  std::vector<std::string> notices;

  /// A key or a plug-in may ask what lies at an address, so mappings of data are followed too.
  bool follows_data = false;
  /// The event's samples have an address of data.
  bool has_addresses = false;
  /// The event takes any instruction, and only those that missed the first cache are wanted.
  bool keeps_only_misses = false;
  /// The PMU cannot follow a task, so it samples whole CPUs and the filter chooses the tasks.
  bool on_whole_cpus = false;

  Moments moments = Moments::kOne;

  /// All encodings lay their samples out alike.
  const perf_event_attr& attr() const { return event.encodings.front().attr; }
};

/// kernel.perf_event_max_sample_rate.
std::optional<uint64_t> max_sample_rate();

/// Finds by trial whether the event can be sampled, and how precisely; it samples nothing.
Plan make_plan(Options options, const events::Catalogue& catalogue,
               const events::Opener& open = events::open_event);

}  // namespace readlat::sample
