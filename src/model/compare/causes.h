#pragma once

#include "model/compare/call_time.h"

/// What accounts for the difference between two sets of calls.
namespace readlat::model {

/// A figure has not changed unless it differs by this factor. Two runs of the same code often
/// differ by less, through caches, clock speeds and neighbours.
constexpr double kLeastFactor = 1.2;

/// A processor's speed can differ this much between runs, by its clock and its other thread. Code
/// whose time changed by less has not changed, unless its share of the samples has too.
constexpr double kSpeedFactor = 2;

/// The chance that noise alone takes a figure past one of its bounds. It is small because a
/// diagnosis tries many figures.
constexpr double kRiskOfNoise = 0.005;

/// A part accounts for a change if it has this share of it.
constexpr double kMostOfChange = 0.6;

/// What it takes for a cause to be named.
struct Evidence {
  double least_factor = kLeastFactor;
  double risk = kRiskOfNoise;
};

/// For times that have been aligned.
std::vector<TimeCause> changed_causes(const Sides<CallTime>& times, const Target& target,
                                      const Evidence& evidence);

/// `by` names the keys of the cells' rows that may be the value.
std::optional<ValueChange> changed_value(const Sides<RankedCells>& cells,
                                         const std::vector<std::string>& by, const Shift& shift);

std::vector<CountChange> changed_counts(const Sides<RankedCells>& cells, const Shift& shift);

}  // namespace readlat::model
