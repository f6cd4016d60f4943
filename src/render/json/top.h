#pragma once

#include "render/json/line.h"

/// Delays, and what `readlat top` makes of them, as JSON.
namespace readlat::render {

/// Adds "lost_ns" and "causes" to a row.
void add_delays(Json& row, const model::Delays& delays);

/// The member "top" of a report that has one.
Json top_json(const model::LatencyReport& report);

}  // namespace readlat::render
