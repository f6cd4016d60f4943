#pragma once

#include "view/frame.h"
#include "view/listing.h"

namespace readlat::view {

/// The heading, and `count` of the listing's lines from `first` on. In a narrow window the names
/// are cut and then figures are left out, and a wide one has a small histogram in each line.
Frame table_lines(const Listing& listing, size_t first, size_t count, size_t width);

}  // namespace readlat::view
