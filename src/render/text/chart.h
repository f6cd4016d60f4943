#pragma once

#include <string>

#include "model/latency/histogram.h"

namespace readlat::render {

enum class ChartUnit { kNatural, kMicroseconds, kMilliseconds };

/// A line for each octave from the first in use to the last, in bpftrace's columns.
/// In microseconds it is the same as bpftrace's chart of hist(ns / 1000).
std::string chart(const model::Histogram& histogram, ChartUnit unit, bool colour = false);

}  // namespace readlat::render
