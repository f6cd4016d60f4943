#pragma once

#include "model/counters/event_list.h"
#include "model/counters/report.h"
#include "model/latency/report.h"
#include "model/profile/profile.h"
#include "saved/field.h"
#include "saved/profile_lists.h"

/// These functions read render's JSON back into the model. Figures that follow from others, such
/// as percentiles, are worked out anew, and unknown fields are ignored.
namespace readlat::saved {

/// The value of an enum for which `name_of` gives the field's text. `last` is its last value.
template <class Enum>
Enum parse_name(const Field& field, Enum last, const char* (*name_of)(Enum)) {
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    if (field.text() == name_of(static_cast<Enum>(i))) return static_cast<Enum>(i);
  }
  throw field.error("is not a known value");
}

/// The items of an array that has to hold `size` numbers.
std::vector<Field> exactly(size_t size, const Field& array);

/// Throws unless the object is in a format that this version reads.
void check_format(const Field& object);

/// Microseconds since 1970.
int64_t parse_utc_us(const Field& field);

model::RunInfo parse_info(const Field& object);
model::Target parse_target(const Field& object);
model::LatencyReport parse_latency(const Field& object);
model::CounterReport parse_counters(const Field& object);
model::EventList parse_events(const Field& object);
/// `lists` holds the rows and locations, which the Splitter has taken out of the object.
model::Profile parse_samples(const Field& object, ProfileLists lists);

/// Counts by the names of the -e events. There are none if the `object` is missing.
model::EventCounts parse_counts(const std::optional<Field>& object);

/// The parts of a latency report that come from --explain, --runq and top.
model::Breakdown parse_breakdown(const Field& object);
model::Wait parse_wait(const Field& object);
model::Delays parse_delays(const Field& row);
model::Split parse_split(const Field& object);
model::Tail parse_tail(const Field& object);

/// The names in the member `list`. If the object lacks it, the names in the first row's key.
std::vector<std::string> parse_key_names(const Field& object, const char* list);

}  // namespace readlat::saved
