#pragma once

#include <string>

#include "base/width.h"
#include "model/explain/explanation.h"

/// --explain as text.
namespace readlat::render {

/// A wait's kernel frames and its user frames, from the leaf outwards, a few lines at most.
std::string stack_lines(const model::Wait& wait, size_t indent, size_t width = kAnyWidth);

/// The tail beside the typical call, the waits, locks, values and humps: the figures behind the
/// verdict.
std::string evidence_text(const model::Explanation& explanation, size_t width = kAnyWidth);

}  // namespace readlat::render
