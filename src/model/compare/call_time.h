#pragma once

#include <optional>
#include <vector>

#include "model/compare/diagnosis.h"
#include "model/explain/tree_frames.h"
#include "model/profile/profile.h"

/// The time of some calls in pieces that two runs can be compared by. They come from the cells of
/// --explain, or from the delays of `top` and --runq.
namespace readlat::model {

using RowEntries = std::vector<const LatencyReport::Rows::value_type*>;

struct RankedCell {
  const RowId* row = nullptr;
  const CellId* id = nullptr;
  const Cell* cell = nullptr;
  /// The part of its calls that is within the chosen ranks. Cutting through a band gives both runs
  /// the same share of their calls, wherever the bands' edges fall.
  double weight = 0;
};
using RankedCells = std::vector<RankedCell>;

/// All cells of the rows, even those of weight 0.
RankedCells rank_cells(const RowEntries& rows, const Ranks& ranks);

struct Piece {
  Cause cause = Cause::kOnCpu;
  /// The mean per call.
  double ns = 0;
  /// The sum of the squares of the calls' times here. It is an upper bound, which supposes that
  /// the time is in as few calls as their latencies allow.
  double squares = 0;
  /// Of a piece that is not placed, they only say how few there were.
  double samples = 0;
  /// The frames, the outermost first.
  Steps steps;
  /// It has no ids, and no address for the name of a lock.
  std::optional<Wait> wait;
  /// It is false for time of which only the cause is known.
  bool is_placed = true;
};

struct CallTime {
  double calls = 0;
  double mean_ns = 0;
  std::vector<Piece> pieces;
  /// The time per call of which not even the cause is known.
  double unknown_ns = 0;
};

CallTime time_of_cells(const RankedCells& cells);
CallTime time_of_delays(const RowEntries& rows);

/// Cuts the stacks down to what the targets called, and gives the frames and the locks of the run
/// before the names that they have after.
void align(Sides<CallTime>& times, const Sides<Target>& targets);

/// Stands for the time on the CPU that samples cannot divide.
constexpr const char* kUndividedLeaf = "[on the CPU, too few samples]";

/// Adds a row for each piece. Its weight is the time per call.
void add_stacks(const CallTime& time, const std::string& root, Profile& profile);

}  // namespace readlat::model
