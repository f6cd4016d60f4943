#pragma once

#include <string>

#include "model/latency/heat_map.h"
#include "render/html/scale.h"

/// Charts in SVG. Widths are percentages and heights are pixels, so that a chart fills any width
/// while its text keeps its size.
namespace readlat::render::html {

enum class ChartSize { kLarge, kSmall };

/// The calls as bars, their time as a line, and the percentiles.
std::string histogram_chart(const model::Histogram& calls, const Scale& scale, ChartSize size);

/// The bars alone, for a table's cell.
std::string spark_chart(const model::Histogram& calls, const Scale& scale);

/// A whole figure for the calls of one layer, or of all. Empty if there is too little to draw.
std::string heat_map_figure(const model::HeatMap& map, const model::HeatMap::Layer* layer);

}  // namespace readlat::render::html
