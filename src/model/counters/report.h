#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/run_info.h"

namespace readlat::model {

/// What the kernel says of one counter. It ran for less time than it was enabled if it had to
/// share the hardware with others.
struct Reading {
  uint64_t raw = 0;
  uint64_t enabled_ns = 0;
  uint64_t running_ns = 0;

  /// What was added since `earlier`.
  Reading since(const Reading& earlier) const noexcept;

  /// Joins the same task's counter on another kind of core: their running times fill one enabled
  /// time between them.
  void pool(const Reading& other) noexcept;
};

/// `raw`, scaled up to the whole enabled time; 0 if the counter never ran.
uint64_t scale_up(const Reading& reading) noexcept;

/// The sum of some counters.
struct Tally {
  Reading sum;
  uint64_t estimate = 0;
};

/// Scales up each reading by its own share, and adds them. A counter that never got the hardware is
/// taken to be like the rest.
Tally add_up(std::span<const Reading> readings);

enum class CounterStatus { kCounted, kNotCounted, kNotSupported };
const char* status_name(CounterStatus status);

/// The one reason for not counting that leaves nothing out of a sum.
inline constexpr const char* kNothingRan = "nothing ran";

enum class CounterMode { kAll, kUser, kKernel, kHypervisor };
const char* mode_name(CounterMode mode);

/// How a value varied over the runs of a repeated command, in the row's unit.
struct Spread {
  double mean = 0;
  /// The sample standard deviation of one run's value.
  double deviation = 0;

  /// The standard error of the mean as a share of the mean, which is what perf prints after "+-".
  double relative_error(uint64_t repeats) const;
};

/// One event, on one CPU or in one cgroup or in all. Its strings are escaped.
struct CounterRow {
  std::string event;
  /// The event under its main name, by which derived figures find it: "cycles" for "cpu-cycles:u".
  /// One that covers only a part of the machine has "PMU/" in front.
  std::string measures;
  /// Rows with the same number were asked for in one {group}.
  size_t group = 0;
  std::optional<int> cpu;
  std::optional<std::string> cgroup;
  CounterStatus status = CounterStatus::kCounted;
  /// Why it was not counted, or is not supported.
  std::string reason;
  CounterMode mode = CounterMode::kAll;
  /// The mode is kUser only because nothing more was allowed.
  bool user_only = false;
  bool snapshot = false;
  Tally tally;
  double scale = 1;
  std::string unit;
  /// Only a repeated command has this. The tally is then a mean too, rounded to whole events.
  std::optional<Spread> spread;

  bool counted() const { return status == CounterStatus::kCounted; }
  double value() const { return static_cast<double>(tally.estimate) * scale; }
  /// The same, but not rounded to whole events where it is a mean.
  double exact_value() const { return spread ? spread->mean : value(); }

  /// The part of the enabled time in which it was measured.
  double share() const;
};

struct CounterReport {
  RunInfo info;
  /// "dd and its descendants".
  std::string subject;
  /// From the start of the run to the end of this report.
  double elapsed_seconds = 0;
  /// The rows of one CPU and cgroup are next to each other.
  std::vector<CounterRow> rows;
  /// The report holds a saved run that ended before its total, so the counts may be too low.
  bool cut_off = false;
  /// Above 1, all figures are means of so many runs of a command.
  uint64_t repeats = 1;
};

}  // namespace readlat::model
