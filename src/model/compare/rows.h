#pragma once

#include "model/compare/comparison.h"
#include "model/compare/pairing.h"

/// The parts of compare(), one for each kind of report.
namespace readlat::model {

/// 0.99 for "p99".
std::optional<double> percentile_share(const std::string& figure);
bool is_latency_figure(const std::string& figure);

/// With a `doubt`, the check can fail, but not pass.
Check judge(const Gate& gate, const FigureChange& figure, const std::string& doubt);

/// These add their rows and notes, and apply all of `gates`.
void compare_latency(const PairedRuns& runs, bool cut_off, const std::vector<Gate>& gates,
                     Comparison& result);
void compare_counters(const std::vector<CounterReport>& before,
                      const std::vector<CounterReport>& after, const std::vector<Gate>& gates,
                      Comparison& result);

/// Adds the diagnoses and the stacks, once the rows have been judged.
void diagnose(const PairedRuns& runs, Comparison& result);

/// Throws if no event was sampled in both runs.
void compare_profiles(const std::vector<Profile>& before, const std::vector<Profile>& after,
                      const CompareOptions& options, Comparison& result);

}  // namespace readlat::model
