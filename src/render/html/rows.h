#pragma once

#include <string>

#include "render/html/row_index.h"

namespace readlat::render::html {

/// The totals by each key, if there are several, and the table of rows.
std::string row_sections(const model::LatencyReport& report, const RowIndex& index,
                         const model::TargetExplanations& explained);

}  // namespace readlat::render::html
