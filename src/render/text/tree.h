#pragma once

#include <string>

#include "base/width.h"
#include "model/explain/tree.h"

namespace readlat::render {

/// A heading and a table of the tree's main branches, in at most 15 lines of 100 columns. It is
/// empty if the tree has no frame worth a line, and so says no more than the parts of the time do.
/// `calls` is what to call the tree's first set: "tail", or "all".
std::string tree_text(const model::TimeNode& tree, const std::string& calls = "tail",
                      size_t width = kAnyWidth);

}  // namespace readlat::render
