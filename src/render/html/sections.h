#pragma once

#include <string>
#include <vector>

#include "model/explain/explanation.h"
#include "model/runs.h"

/// The page's sections, for each kind of report.
namespace readlat::render::html {

std::string latency_sections(const model::LatencyReport& report, const model::HeatMap& heat_map);

/// For a report that has `top`: the findings, the table, the stuck calls and the main lines.
std::string top_sections(const model::LatencyReport& report);

/// Nothing without --runq.
std::string cpu_holders_section(const model::LatencyReport& report);

/// Both are empty without --explain.
struct Explained {
  std::string verdicts;
  std::string evidence;
};
Explained explain_sections(const model::LatencyReport& report,
                           const model::TargetExplanations& targets);

/// A line that opens on the wait's stack.
std::string wait_details(const model::Wait& wait, const std::string& prefix = "",
                         bool open = false);

/// The calls that have not returned, and the slowest. Nothing if the report lists none.
std::string calls_sections(const model::LatencyReport& report,
                           const model::TargetExplanations& explained);
std::string counters_section(const model::CounterReport& report);
/// Nothing for fewer than two intervals.
std::string counter_charts_section(const model::CounterTimeline& timeline);
std::string samples_section(const model::Profile& profile);
std::string events_section(const model::EventList& list);

/// What belongs at the top of the page, as plain text: substitutes, and heavy loss.
std::vector<std::string> latency_warnings(const model::LatencyReport& report);

}  // namespace readlat::render::html
