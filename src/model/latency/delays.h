#pragma once

#include <array>
#include <compare>
#include <map>
#include <optional>
#include <string>

#include "model/explain/breakdown.h"

/// The time that calls lost, and to what. `top` and --runq measure it.
namespace readlat::model {

/// What held a call up: its longest wait that was not idle.
struct DelayCause {
  /// Its activity is kOnCpu for a call that kept the CPU for long, and then it has no stack.
  Wait wait;
  /// The file of the system call that the thread slept in.
  std::optional<std::string> file;
  /// The process that was held up.
  std::optional<int64_t> pid;

  auto operator<=>(const DelayCause&) const = default;
};

/// Delays are told apart by their length. These are the lower edges.
inline constexpr std::array<uint64_t, 4> kDelayLengthsNs{0, 1'000'000, 10'000'000, 100'000'000};

/// The delays that had one cause. Short ones are sampled, so their sums are estimates.
struct DelayTime {
  /// For each of kDelayLengthsNs, the time in the delays from that length up to the next.
  std::array<uint64_t, kDelayLengthsNs.size()> ns{};
  uint64_t longest_ns = 0;

  /// Adds a delay of `length_ns` that stands for `weight_ns`.
  void add(uint64_t length_ns, uint64_t weight_ns);
  void merge(const DelayTime& other);

  /// The time in delays of at least this length, which is one of kDelayLengthsNs.
  uint64_t from(uint64_t length_ns = 0) const;
};

struct Delays {
  /// It is exact. `causes` only say how it divides, and may be empty if it is small.
  uint64_t lost_ns = 0;
  std::map<DelayCause, DelayTime> causes;

  void merge(const Delays& other);

  /// Keeps the causes to a bounded number. The least lose their ids and stacks, and then go.
  void trim();
};

}  // namespace readlat::model
