#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/explain/breakdown.h"

/// The values that set the tail apart from the other calls.
namespace readlat::model {

struct Standout {
  std::string name;
  std::string value;
  /// The share of the tail's calls that have the value, and the share of all calls.
  double tail_share = 0;
  double share = 0;
  /// The shares come from a random part of the calls.
  bool estimated = false;
  /// It is a value of a --by key.
  bool is_key = false;
  /// The share of the tail's time.
  double time_share = 0;
};

/// Counts the calls that have each value, in the tail and outside it.
class ValueCounts {
 public:
  /// Each cell is added once. This takes its values and its file.
  void add_cell(const CellId& id, const Cell& cell, bool in_tail);

  /// Every call of `cell`, which is a row's part of an added cell, has this value of a key.
  void add_key(const NamedValue& key, const Cell& cell, bool in_tail);

  /// The best first. It is empty if no value stands out.
  std::vector<Standout> standouts() const;

 private:
  struct Counts {
    double tail = 0;
    double tail_ns = 0;
    double rest = 0;
    /// The calls that were looked at.
    uint64_t tail_seen = 0;
    uint64_t rest_seen = 0;

    void add(const Cell& cell, bool in_tail, double share, uint64_t seen);
  };

  Counts all_;
  /// The cells in which some calls were inspected.
  Counts inspected_;
  std::map<NamedValue, Counts> values_;
  std::map<NamedValue, Counts> keys_;
  std::map<NamedValue, Counts> files_;
  /// Some calls were too short for their files to be kept, so no file's share is known.
  bool files_missing_ = false;
};

}  // namespace readlat::model
