#pragma once

#include <string>

#include "render/writer.h"

/// The formats of `readlat diff`.
namespace readlat::render {

/// Why latencies changed, the top rows side by side, and then every check that did not pass.
std::string diff_text(const model::Comparison& comparison, const Style& style);

/// One line.
std::string diff_json(const model::Comparison& comparison);

std::string diff_html(const model::Comparison& comparison);

/// An SVG file. Throws unless both runs have stacks, and those of one event.
std::string diff_flame_graph(const model::Comparison& comparison);

}  // namespace readlat::render
