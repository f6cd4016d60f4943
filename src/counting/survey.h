#pragma once

#include <string>
#include <vector>

#include "events/catalogue.h"
#include "model/counters/event_list.h"

namespace readlat::counting {

/// The events whose names match one of `patterns`, or all if there is none, with a trial open of
/// each. A pattern that is itself an event, like r01c2, is listed too.
std::vector<model::EventRow> survey_events(const events::Catalogue& catalogue,
                                           const std::vector<std::string>& patterns);

}  // namespace readlat::counting
