#pragma once

#include <string>

#include "model/compare/comparison.h"

namespace readlat::render {

/// The `top` rows side by side, and then every check that did not pass.
std::string diff_text(const model::Comparison& comparison, size_t top, bool colour);

/// "3 checks: 1 failed, 2 passed".
std::string diff_summary(const model::Comparison& comparison);

/// One line.
std::string diff_json(const model::Comparison& comparison);

}  // namespace readlat::render
