#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/latency/report.h"

/// The lines of `readlat top`, and those of them that are worth a sentence.
namespace readlat::model {

/// What one line stands for, in a run without targets. With targets, a line is one of the rows.
enum class Grouping { kProgram, kProcess, kContainer };

struct TopLine {
  Target target;
  /// The values of Ranking::by.
  std::vector<KeyValue> key;
  /// The calls that have ended. It can be empty.
  Histogram latency;
  /// Those calls' and the stuck ones'. Nothing where the calls belong to no thread.
  std::optional<Delays> delays;
  /// The calls that are being held up now, the oldest first.
  std::vector<Call> stuck;
};

struct Ranking {
  /// The titles of the lines' keys.
  std::vector<std::string> by;
  /// The most time lost first. In a run without targets, only those that lost some.
  std::vector<TopLine> lines;
  /// The places in `lines` of at most three that lost enough to matter, the worst first.
  std::vector<size_t> findings;
};

/// `report` has `top`.
Ranking rank_delays(const LatencyReport& report, Grouping grouping = Grouping::kProgram);

}  // namespace readlat::model
