#pragma once

#include <string>

#include "base/width.h"
#include "model/explain/explanation.h"

/// --explain as text.
namespace readlat::render {

/// A wait's kernel frames and its user frames, from the leaf outwards, a few lines at most.
std::string stack_lines(const model::Wait& wait, size_t indent);

/// The tail beside the typical call, the waits, locks, values and humps: the figures behind the
/// verdict.
std::string evidence_text(const model::Explanation& explanation);

}  // namespace readlat::render
