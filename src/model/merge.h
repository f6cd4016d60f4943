#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/run_info.h"

/// What merging has in common for all kinds of report.
namespace readlat::model {

/// What is being added up. It matters for figures that describe one moment, such as the calls in
/// flight: those add up over runs, but over one run's intervals only the last value counts.
enum class SumOf { kRuns, kIntervals };

/// An expression is the same key however it is spaced.
bool is_same_key(std::string_view first, std::string_view second);

/// The keys of `keys` that `others` has too, in their order.
std::vector<std::string> shared_keys(std::vector<std::string> keys,
                                     const std::vector<std::string>& others);

/// The position of each of `wanted` among a run's `keys`. Every run has a host, so a missing "host"
/// gets the position past the end. Any other missing key is an error.
std::vector<size_t> key_positions(const std::vector<std::string>& keys,
                                  const std::vector<std::string>& wanted);

/// Throws if the sum does not fit.
void add_exactly(uint64_t& total, uint64_t more);

/// Adds `more` to `total` if both were measured. Otherwise `total` has no value afterwards.
void add_if_both(std::optional<uint64_t>& total, const std::optional<uint64_t>& more);

/// The distinct hosts, in order of their names.
std::vector<std::string> hosts_of(const std::vector<RunInfo>& runs);

/// "a, b", or "a, b, c and 4 more".
std::string list_briefly(const std::vector<std::string>& names);

/// A total that starts with the first of `runs`, and lasts for as long as any of them ran: runs
/// of the same time count once, and the time between runs not at all.
RunInfo merge_info(std::vector<RunInfo> runs);

}  // namespace readlat::model
