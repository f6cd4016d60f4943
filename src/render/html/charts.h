#pragma once

#include <string>
#include <vector>

#include "model/latency/histogram.h"
#include "render/html/parts.h"

/// Histograms for the scripts to draw.
namespace readlat::render::html {

/// The numbers that Calls.addPacked() in script/calls.js reads. The first is how many buckets have
/// calls. Unless that is 0, there follow each one's distance from the one before, each one's count,
/// the sum, the least time and the greatest. Those two are 0 if they are at the edge of their
/// bucket, as in most intervals, and are otherwise raised by 1.
std::vector<uint64_t> histogram_numbers(const model::Histogram& calls);

/// The calls as bars, their time as a line, and the percentiles. `calls` is not empty.
std::string distribution_figure(const model::Histogram& calls);

/// The same without calls, for a script that has its own.
std::string blank_distribution_figure();

/// A figure of two histograms on one axis, with their percentiles. One of them may be empty.
std::string overlay_chart(const model::Histogram& before, const model::Histogram& after);

/// The attributes that give a row's first cell the same two histograms.
std::string overlay_attributes(const model::Histogram& before, const model::Histogram& after);

/// A table of such rows, and below it the chart of the one that the reader selects.
std::string with_overlay_of_selected_row(std::string_view table_markup);

/// The bars alone. All such cells of a table share one axis.
Cell shape_cell(const model::Histogram& calls);

}  // namespace readlat::render::html
