#pragma once

#include <optional>
#include <string>

#include "model/latency/report.h"

namespace readlat::model {

/// The options of a run that bear on its losses. A saved run does not tell them.
struct LossOptions {
  std::optional<uint64_t> max_depth;
  std::optional<uint64_t> max_threads;
  /// Whether the user chose the backend.
  std::optional<bool> chose_backend;
};

/// Why the calls of one reason in `total`'s ledger were lost, and the remedy: "they were nested
/// more than 16 deep. Raise --max-depth."
std::string explain_loss(const std::string& reason, const LatencyReport& total,
                         const LossOptions& options = {});

/// "there were more than 1,000 keys, so 17 calls went to (other). Raise --max-keys." It is for a
/// report that has overflow rows.
std::string explain_overflow(const LatencyReport& total, std::optional<uint64_t> max_keys = {});

/// What to do about probes that the kernel skips. It starts with a space, or is empty.
std::string remedy_for_skips(const LatencyReport& total, const LossOptions& options = {});

}  // namespace readlat::model
