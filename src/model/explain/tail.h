#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace readlat::model {

/// What becomes of idle calls: --idle.
enum class IdleRule { kAuto, kKeep, kDrop };

/// Which calls --explain sets beside the typical ones.
struct Tail {
  /// The tail is this share of the calls, counted from the slowest.
  double share = 0.01;
  /// If this is set, the tail is instead the calls that took at least this long.
  std::optional<uint64_t> over_ns;
  IdleRule idle = IdleRule::kAuto;

  static Tail over(uint64_t ns) { return {.over_ns = ns}; }

  bool operator==(const Tail&) const = default;
};

/// Reads "p99.9": a percentile from p50 to p99.9999.
std::optional<Tail> parse_tail_percentile(std::string_view text);

}  // namespace readlat::model
