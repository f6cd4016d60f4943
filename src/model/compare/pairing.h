#pragma once

#include "model/compare/comparison.h"

namespace readlat::model {

/// Two runs with the same keys, in which the same target or key has the name that it has after.
struct PairedRuns {
  Sides<LatencyReport> reports;
  /// From the targets' names in the run before.
  Renames targets;
};

/// `pairs` are those of --pair. Adds the pairings to `result`, and advice on what stays unpaired.
PairedRuns pair_runs(const LatencyReport& before, const LatencyReport& after,
                     const std::vector<std::string>& pairs, Comparison& result);

/// Splits the "OLD=NEW" of --pair. Throws unless each is among the `names` of its run, which are
/// of a kind such as "target".
std::pair<std::string, std::string> parse_pair(const std::string& text, const char* what,
                                               const Sides<Names>& names);

/// Whether the key's values are ids or addresses, which two runs seldom have in common.
bool differs_between_runs(const std::string& key);

/// Whether the key's values are a function or a stack.
bool holds_code(const std::string& key);

}  // namespace readlat::model
