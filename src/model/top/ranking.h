#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/latency/report.h"

/// The lines of `readlat top`, and those of them that are worth a sentence.
namespace readlat::model {

/// Delays that add up to less are never worth a sentence.
constexpr uint64_t kLeastSumNs = 100'000'000;

/// What one line stands for, in a run without targets. With targets, a line is one of the rows.
/// A process has a line under its own pid only once it is a second old or has had a delay of 10 ms.
/// Until then, its calls count under its name alone.
enum class Grouping { kProgram, kProcess, kContainer };

struct TopLine {
  Target target;
  /// The values of Ranking::by. In a line of overflow rows, some are GivenUp.
  std::vector<KeyValue> key;
  /// The calls that have ended. It can be empty. A few waits show as idle only by their stacks,
  /// such as the opening of a FIFO. Their calls stay in here, and their time is taken off `lost`,
  /// by an estimate if they are short.
  Histogram latency;
  /// What those calls and the stuck ones lost, in ns. Nothing if they belong to no thread.
  std::optional<uint64_t> lost;
  /// These are the report's own, since copying their stacks would be most of the cost of a ranking.
  std::vector<const Delays*> row_delays;
  /// The calls that are being held up now, the oldest first.
  std::vector<Call> stuck;

  uint64_t lost_ns() const { return lost.value_or(0); }

  /// The sum of `row_delays` and of the stuck calls.
  Delays delays() const;
};

struct Ranking {
  /// The titles of the lines' keys.
  std::vector<std::string> by;
  /// The most time lost first. In a run without targets, only those that lost some.
  std::vector<TopLine> lines;
  /// The places in `lines` of at most three that lost enough to matter, the worst first.
  std::vector<size_t> findings;
};

/// Whether a Grouping applies. It does not with targets, or once a saved run has been given other
/// keys: a line is then one of the rows.
bool has_keys_of_survey(const LatencyReport& report);

/// `report` has `top`. It must stay as it is for as long as the ranking is used.
Ranking rank_delays(const LatencyReport& report, Grouping grouping = Grouping::kProgram);
Ranking rank_delays(LatencyReport&& report, Grouping grouping = Grouping::kProgram) = delete;

/// What holds a stuck call up.
DelayCause stuck_cause(const Call& call);

/// The delays that make a line a finding, in a run of `seconds`. Those that any busy program has
/// are left out, unless they are very long. `lost_ns` is 0 if the rest are too few to matter.
Delays delays_that_matter(const TopLine& line, double seconds);

}  // namespace readlat::model
