#pragma once

#include "model/counters/event_list.h"
#include "model/counters/report.h"
#include "model/latency/report.h"
#include "model/profile/profile.h"
#include "saved/field.h"
#include "saved/profile_lists.h"

/// From JSON back to the model: the inverse of render's JSON. Figures that follow from others,
/// like percentiles, are worked out anew, and unknown fields are ignored.
namespace readlat::saved {

/// Throws unless the object is in a format that this version reads.
void check_format(const Field& object);

/// Microseconds since 1970.
int64_t parse_utc_us(const Field& field);

model::RunInfo parse_info(const Field& object);
model::Target parse_target(const Field& object);
model::LatencyReport parse_latency(const Field& object);
model::CounterReport parse_counters(const Field& object);
model::EventList parse_events(const Field& object);
/// `lists` has the items that are no longer in the object.
model::Profile parse_samples(const Field& object, ProfileLists lists);

/// The parts of a latency report that come from --explain.
model::Breakdown parse_breakdown(const Field& object);
model::Wait parse_wait(const Field& object);
model::Split parse_split(const Field& object);
model::Tail parse_tail(const Field& object);

/// The names under `list`; without it, those in the first row's key.
std::vector<std::string> parse_key_names(const Field& object, const char* list);

}  // namespace readlat::saved
