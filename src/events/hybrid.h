#pragma once

#include <vector>

#include "events/open.h"
#include "events/pmu.h"

/// Machines with several kinds of core, each of which has a PMU of its own.
namespace readlat::events {

/// Gives a generic or raw event one encoding for each of these kinds of core.
void encode_for_kinds(Event& event, const std::vector<const Pmu*>& kinds);

/// Opens each encoding as a trial. A refused one is replaced by the PMU's own event of that
/// meaning, or else dropped, which makes the event kSomeKindsOfCore. If none opens, all stay.
void keep_supported_kinds(Event& event, const std::vector<const Pmu*>& kinds, const Opener& open);

}  // namespace readlat::events
