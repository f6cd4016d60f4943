#pragma once

#include <string>

#include "base/width.h"
#include "model/latency/histogram.h"

namespace readlat::render {

enum class ChartUnit { kNatural, kMicroseconds, kMilliseconds };

/// A line for each octave from the first in use to the last, in bpftrace's columns.
/// In microseconds it is the same as bpftrace's chart of hist(ns / 1000). The bars get shorter if
/// `width` is less than those columns need.
std::string chart(const model::Histogram& histogram, ChartUnit unit, bool colour = false,
                  size_t width = kAnyWidth);

}  // namespace readlat::render
