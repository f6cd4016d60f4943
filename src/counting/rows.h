#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "counting/plan.h"
#include "counting/subjects.h"
#include "model/counters/report.h"

namespace readlat::counting {

/// What one descriptor has counted.
struct Sample {
  /// An index into Plan::events.
  size_t event = 0;
  int cpu = kAnyCpu;
  /// An index into the subjects; none for a machine-wide event.
  std::optional<size_t> subject;
  bool supported = true;
  bool user_only = false;
  model::Reading reading;
  /// Why it is not supported, or why the reading tells nothing; null if all is well.
  const char* reason = nullptr;
  /// The value is known only for the whole run, and not for an interval.
  bool total_only = false;
};

/// Adds samples up into the rows of a report. It makes no system call.
class RowMaker {
 public:
  /// Both must outlive it. `cgroups` is empty unless there is a row for each.
  RowMaker(const Plan& plan, const std::vector<Subject>& cgroups)
      : plan_(plan), cgroups_(cgroups) {}

  /// What has been counted since the last call.
  std::vector<model::CounterRow> interval(const std::vector<Sample>& samples);

  std::vector<model::CounterRow> total(const std::vector<Sample>& samples) const;

 private:
  struct Key {
    std::optional<size_t> cgroup;
    std::optional<int> cpu;
    size_t event = 0;
    auto operator<=>(const Key&) const = default;
  };
  using Rows = std::map<Key, model::CounterRow>;
  /// For each cgroup's row, the counts of its children that have yet to be subtracted from it.
  using Debts = std::map<Key, model::Tally>;

  std::vector<model::CounterRow> make(const std::vector<Sample>& samples, Debts& debts) const;
  void keep_own_counts(Rows& rows, Debts& debts) const;

  const Plan& plan_;
  const std::vector<Subject>& cgroups_;
  std::vector<Sample> previous_;
  Debts debts_;
};

}  // namespace readlat::counting
